"""Write what an instructor needs: a row for each student, their feedback, and a pile to mark."""

import hashlib
from collections import defaultdict
from dataclasses import dataclass, replace
from pathlib import Path

import jinja2
import pandas as pd

from clinfair_tools import files
from clinfair_tools.course.folder import Assignment, Course
from clinfair_tools.course.roster import Student
from clinfair_tools.course.sitting import Outcome
from clinfair_tools.course.submissions import Submission

UNANSWERED = "_Type your answer here, replacing this text._"  # otter's placeholder
TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("clinfair_tools.course"),
    autoescape=jinja2.select_autoescape(),
    trim_blocks=True,
)


@dataclass(frozen=True)
class Entry:
    student: Student | None
    assignment: Assignment | None
    submission: Submission
    outcome: Outcome

    @property
    def total(self) -> float | None:
        return sum(self.outcome.points.values()) if self.outcome.points else None


def answers(submission: Submission, assignment: Assignment) -> dict[str, str]:
    """Give the text that stands between each question's prompt and the next heading of ours."""
    questions = {each.heading.strip(): each for each in assignment.questions}
    found: dict[str, list[str]] = {}
    current: list[str] = []
    for cell in submission.notebook.cells if submission.notebook else []:
        heading = next(
            (line.strip() for line in cell.source.splitlines() if line.strip() in questions), None
        )
        if heading:
            # Some students write in the prompt's own cell.
            given = questions[heading].prompt.splitlines()
            own = [line for line in cell.source.splitlines() if line not in given]
            current = found.setdefault(questions[heading].name, [])
            current.append(
                "\n".join(line for line in own if not line.startswith(("<!-- ", "_Points:_")))
            )
        else:
            current.append(cell.source.replace(UNANSWERED, "").replace("<!-- END QUESTION -->", ""))
    return {name: "\n\n".join(filter(str.strip, parts)).strip() for name, parts in found.items()}


def one_each(entries: list[Entry], roster: list[Student]) -> list[Entry]:
    """Keep a student's best submission of an assignment, and add a row where they made none."""
    piles = defaultdict(list)
    for entry in entries:
        piles[
            entry.student.folder if entry.student else entry.submission.path, entry.assignment
        ].append(entry)
    rows = [_best(pile) for pile in piles.values()]
    for assignment in {entry.assignment for entry in entries if entry.assignment}:
        absent = [student for student in roster if (student.folder, assignment) not in piles]
        rows += [Entry(each, assignment, Submission(""), Outcome("missing")) for each in absent]
    return sorted(
        rows,
        key=lambda row: (
            row.assignment.name if row.assignment else "",
            row.student.folder if row.student else "",
        ),
    )


def _best(pile: list[Entry]) -> Entry:
    best = max(reversed(pile), key=lambda entry: -1 if entry.total is None else entry.total)
    if len(pile) == 1:
        return best
    others = "; ".join(_in_brief(each) for each in pile if each is not best)
    status = "doubled" if best.outcome.status == "graded" else f"doubled, {best.outcome.status}"
    note = f"{best.outcome.note} This is the best of {len(pile)}. Also sent: {others}.".strip()
    return replace(best, outcome=replace(best.outcome, status=status, note=note))


def _in_brief(entry: Entry) -> str:
    result = entry.outcome.status if entry.total is None else f"{entry.total:g} points"
    return f"{entry.submission.path} ({result})"


def require_unedited(out: Path, course: Course) -> None:
    """An instructor may have typed marks into the last gradebook, so replace only our own."""
    if out.is_dir() or (out.exists() and not _receipt(out.read_bytes(), course).exists()):
        raise ValueError(f"{out} exists, and may hold your own work. Give another --out.")


def _receipt(content: bytes, course: Course) -> Path:
    return course.instructor / "graded" / f"{hashlib.sha256(content).hexdigest()}.written"


def write(rows: list[Entry], ignored: list[str], out: Path, course: Course) -> list[str]:
    feedback, marking = (out.with_name(f"{out.stem}-{part}") for part in ("feedback", "written"))
    for assignment in {row.assignment for row in rows if row.assignment}:
        handed_in = [row for row in rows if row.assignment == assignment and row.submission.path]
        _write_feedback(handed_in, assignment, feedback / assignment.name)
        _write_for_marking(handed_in, assignment, marking / assignment.name)
    table = pd.DataFrame(map(_cells, rows))
    last = ["total", "possible", "file", "note"]
    content = files.spreadsheet(table[[*table.columns.drop(last), *last]])
    require_unedited(out, course)
    files.write(_receipt(content, course), "")
    files.write(out, content)
    troubled = table[table.status != "graded"].assign(
        who=lambda t: t.student.where(t.student != "", t.file)
    )
    return [
        *(
            f"{status.capitalize()}: {', '.join(map(repr, each.who))}"
            for status, each in troubled.groupby("status")
        ),
        *[f"Not notebooks or zips, so left out: {', '.join(map(repr, ignored[:20]))}"]
        * bool(ignored),
        f"Wrote {out}, feedback in {feedback}, and answers to mark in {marking}.",
    ]


def _cells(row: Entry) -> dict[str, object]:
    """A question that could not be graded is left blank, since blank is not zero."""
    checked = [q for q in row.assignment.questions if q.rubric is None] if row.assignment else []
    return {
        "student": row.student.id if row.student else "",
        "name": row.student.name if row.student else "",
        "assignment": row.assignment.name if row.assignment else "",
        "status": row.outcome.status,
        **{question.name: row.outcome.points.get(question.name) for question in checked},
        "total": row.total,
        "possible": sum(question.points for question in checked) or None,
        "file": row.submission.path,
        "note": row.outcome.note,
    }


def _write_feedback(rows: list[Entry], assignment: Assignment, folder: Path) -> None:
    for row in rows:
        if row.student:
            text = TEMPLATES.get_template("feedback.txt").render(row=row, assignment=assignment)
            files.write(folder / f"{row.student.folder}.txt", text)


def _write_for_marking(rows: list[Entry], assignment: Assignment, folder: Path) -> None:
    written = [(row, answers(row.submission, assignment)) for row in rows]
    for question in assignment.questions:
        if question.rubric is not None:
            page = TEMPLATES.get_template("written.html").render(
                assignment=assignment, question=question, written=written
            )
            files.write(folder / f"{question.name}.html", page)
