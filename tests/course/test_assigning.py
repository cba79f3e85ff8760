import json
from zipfile import ZipFile

import pytest

from clinfair_tools.course import assign
from clinfair_tools.course.roster import Student, read_roster
from clinfair_tools.reading import Layout


def roster(folder, text):
    (folder / "roster.csv").write_bytes(text.encode() if isinstance(text, str) else text)
    return folder / "roster.csv"


def test_a_late_student_changes_nothing_else(tmp_path, masters, contents):
    out = tmp_path / "course"
    assign(out, roster(tmp_path, "id\nbo\ncy\n"), masters)
    (out / "instructor/tiny/tests/q1.py").write_text("# the instructor's own edit")
    before = contents(out)
    assign(out, roster(tmp_path, "id\nal\ncy\nbo\n"), masters)
    assert before.items() < contents(out).items()
    assert len({path.read_text() for path in out.glob("student/tiny/*/number.txt")}) == 3
    secret = json.loads((out / "instructor/course.json").read_text())["secret"].encode()
    handed_out = b"".join(contents(out / "student").values())
    for private in secret, b"secret check", b"each reason", b'"double"', b"2 * int":
        assert private not in handed_out


def test_each_course_has_its_own_data_and_a_package_for_gradescope(tmp_path, masters):
    for name in "ab":
        assign(tmp_path / name, source=masters)
    assert len({path.read_text() for path in tmp_path.glob("*/student/tiny/number.txt")}) == 2
    packed = ZipFile(tmp_path / "a/instructor/tiny/gradescope.zip").namelist()
    assert {"tests/q1.py", "files/number.txt", "files/answer.json"} <= set(packed)
    with pytest.raises(ValueError, match="made without a roster"):
        assign(tmp_path / "a", roster(tmp_path, "id\nal\n"), masters)


def test_a_broken_master_leaves_nothing(tmp_path, masters):
    (tmp_path / "tiny.ipynb").write_text((masters / "tiny.ipynb").read_text().replace("10**9", "0"))
    with pytest.raises(ValueError, match="not a working master: ZeroDivisionError"):
        assign(tmp_path / "course", source=tmp_path)
    assert not (tmp_path / "course/instructor/tiny").exists()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            'Student,ID,SIS Login ID\n Points Possible,,\n"Ng, Zoë",007,zng\n',
            Student("007", "Ng, Zoë", ("007", "zng")),
        ),
        (
            "Class\n\nFirst name;Surname;ID number;Email address\r\nZoë;Ng;;z@x.org\r\n".encode(
                "cp1252"
            ),
            Student("z@x.org", "Zoë Ng", ("z@x.org",)),
        ),
        (
            "Last Name\tFirst Name\tUsername\nNg\tZoë\tNA\n".encode("utf-16"),
            Student("NA", "Zoë Ng", ("NA",)),
        ),
        ("name\n Zoë  Ng \n\n", Student("Zoë Ng", "Zoë Ng")),
    ],
)
def test_rosters_as_course_systems_export_them(tmp_path, text, expected):
    assert read_roster(roster(tmp_path, text), Layout()) == [expected]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("id\nal\nAL\n", "Row 3.*repeats"),
        ("id,name\n1,Al\n,Bo\n", "Row 3.*no identifier"),
        ("al\nbo\n", "column called id"),
        ("", "empty"),
        ("id,name\n", "has a header, but lists no students"),
    ],
)
def test_a_bad_roster_is_refused(tmp_path, text, message):
    with pytest.raises(ValueError, match=message):
        read_roster(roster(tmp_path, text), Layout())


def test_an_identifier_cannot_leave_its_folder():
    assert Student("../a/b").folder == "_._a_b" and Student("..").folder == "__"
