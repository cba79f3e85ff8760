"""One class in which everything goes wrong."""

import os
from zipfile import ZipFile

import nbformat
import pandas as pd
import pytest

from clinfair_tools import course
from clinfair_tools.course import grading
from clinfair_tools.course.sitting import Limits

pytestmark = pytest.mark.slow

RIGHT = "double = 2 * int(open('number.txt').read())"
CODE = {
    "right": f"{RIGHT}\nimport os\nassert 'INSTRUCTORS_TOKEN' not in os.environ",
    "wrong": "double = 4",
    "looper": "while True: pass",
    "hog": "hoard = [bytearray(b'x') * 2**26 for _ in range(30)]\nimport time; time.sleep(60)",
    "quitter": "import os; os._exit(0)",
    "leaver": f"{RIGHT}\nimport sys; sys.exit()",
    "twice": "double = 4",
}
LIMITS = Limits(seconds=30, gibibytes=1.2)


@pytest.fixture(scope="module")
def root(tmp_path_factory, masters):
    root = tmp_path_factory.mktemp("class")
    ids = [*CODE, "corrupt", "emptied", "absent"]
    (root / "roster.csv").write_text(
        "id,name\n" + "".join(f"{each},=1+{n}\n" for n, each in enumerate(ids))
    )
    course.assign(root / "course", root / "roster.csv", masters)
    (root / "in").mkdir()

    def worked(student, code):
        notebook = nbformat.read(root / "course/student/tiny" / student / "tiny.ipynb", 4)
        for cell in notebook.cells:
            cell.source = cell.source.replace("double = ...", code)
            if "Type your answer" in cell.source:
                cell.source = f"<script>{student}'s reasons</script>"
        return nbformat.writes(notebook)

    for student, code in CODE.items():
        (root / f"in/{student}.ipynb").write_text(worked(student, code), "utf-8")
    with ZipFile(root / "in/twice_again.zip", "w") as package:
        package.writestr("../tiny.ipynb", worked("twice", RIGHT))
        package.writestr("__MACOSX/._tiny.ipynb", "")
    (root / "in/corrupt.ipynb").write_text(worked("corrupt", RIGHT)[:200])
    (root / "in/emptied.ipynb").write_text(nbformat.writes(nbformat.v4.new_notebook()))
    (root / "in/stranger.zip").write_text("not a zip")
    return root


@pytest.fixture(scope="module")
def grades(root, contents):
    before = contents(root / "in")
    with pytest.MonkeyPatch.context() as patch:
        patch.setitem(os.environ, "INSTRUCTORS_TOKEN", "x")
        course.grade(root / "in", root / "course", root / "grades.csv", LIMITS)
    assert contents(root / "in") == before
    return pd.read_csv(root / "grades.csv", index_col="student")


def test_everybody_has_a_row_that_says_what_happened(grades):
    assert grades.status.dropna()[grades.index.notna()].to_dict() == {
        "right": "graded",
        "wrong": "graded",
        "looper": "timed out",
        "hog": "out of memory",
        "quitter": "exited",
        "leaver": "exited",
        "twice": "doubled",
        "corrupt": "corrupt",
        "emptied": "cells lost",
        "absent": "missing",
    }
    assert grades.q1.dropna().to_dict() == {"right": 2, "wrong": 0, "leaver": 2, "twice": 2}
    assert pd.isna(grades.note["right"]), "it should not see the instructor's environment"
    assert "twice.ipynb (0 points)" in grades.note["twice"]
    assert grades.file[grades.index.isna()].tolist() == ["stranger.zip"]


def test_text_stays_text_and_hidden_checks_stay_hidden(root, grades):
    assert grades.name["right"] == "'=1+0"
    feedback = (root / "grades-feedback/tiny/wrong.txt").read_text()
    assert "Double your own number." in feedback and "secret check" not in feedback
    marking = (root / "grades-written/tiny/w1.html").read_text()
    assert "&lt;script&gt;looper&#39;s reasons" in marking and "<script>" not in marking
    assert "One point for each reason." in marking


def test_a_second_run_grades_only_what_is_left(root, grades, monkeypatch):
    first, sat = (root / "grades.csv").read_bytes(), []
    kept = next(
        p for p in (root / "course/instructor/graded").glob("*.json") if '"graded"' in p.read_text()
    )
    kept.unlink()
    real = grading.sit
    monkeypatch.setattr(grading, "sit", lambda *given: sat.append(given) or real(*given))
    course.grade(root / "in", root / "course", root / "grades.csv", LIMITS)
    assert len(sat) == 1 and (root / "grades.csv").read_bytes() == first


def test_marks_typed_into_the_gradebook_are_not_overwritten(root, grades):
    (root / "edited.csv").write_bytes((root / "grades.csv").read_bytes() + b"3")
    with pytest.raises(ValueError, match="may hold your own work"):
        course.grade(root / "in", root / "course", root / "edited.csv", LIMITS)
