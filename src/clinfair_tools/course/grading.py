"""Grade a folder of submissions in parallel, keeping each result so that a stopped run resumes."""

import hashlib
import json
import threading
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import asdict, replace
from pathlib import Path

from joblib import cpu_count

from clinfair_tools import files
from clinfair_tools.batches import counted
from clinfair_tools.course import gradebook, submissions
from clinfair_tools.course.folder import EVERYBODY, Assignment, Course
from clinfair_tools.course.gradebook import Entry
from clinfair_tools.course.roster import Student
from clinfair_tools.course.sitting import Limits, Outcome, sit
from clinfair_tools.course.submissions import Submission


def grade(
    download: Path, assignments: Path, out: Path, limits: Limits = Limits(), jobs: int | None = None
) -> list[str]:
    """Write the gradebook, feedback and written answers, and say what needs attention."""
    course = Course.open(assignments)
    gradebook.require_unedited(out, course)
    found, ignored = submissions.find(download)
    if not found:
        raise ValueError(f"There are no notebooks or zips in {download}.")
    entries = _identify(found, course)
    stop, pool = threading.Event(), ThreadPoolExecutor(jobs or cpu_count())
    try:
        running = [pool.submit(_graded, entry, course, limits, stop) for entry in entries]
        for done in counted(as_completed(running), "Grading", len(running)):
            entry = done.result()
            print(f"{entry.outcome.status:>14}  {entry.submission.path!r}", flush=True)
    finally:
        stop.set()
        pool.shutdown(cancel_futures=True)
    rows = gradebook.one_each([each.result() for each in running], course.students)
    return gradebook.write(rows, ignored, out, course)


def _identify(found: list[Submission], course: Course) -> list[Entry]:
    known, roster = course.assignments, course.students
    guesses = [submissions.which_assignment(each, known) for each in found]
    # A damaged file cannot say what it is, but a download is nearly always of one assignment.
    possible = set(filter(None, guesses)) or set(known)
    usual = possible.pop() if len(possible) == 1 else None
    return [
        Entry(submissions.whose(each, roster, known), guess or usual, each, Outcome("waiting"))
        for each, guess in zip(found, guesses, strict=True)
    ]


def _graded(entry: Entry, course: Course, limits: Limits, stop: threading.Event) -> Entry:
    student, assignment, notebook = entry.student, entry.assignment, entry.submission.notebook
    if notebook is None:
        return replace(entry, outcome=Outcome("corrupt", entry.submission.fault))
    if not any(cell.cell_type == "code" and cell.source.strip() for cell in notebook.cells):
        return replace(entry, outcome=Outcome("cells lost", "It has no code."))
    if student is None or assignment is None:
        unknown = "one student's identifier" if student is None else "the assignment's name"
        return replace(entry, outcome=Outcome("unmatched", f"Put {unknown} in the file's name."))
    data = assignment.data(student if course.personal else EVERYBODY)
    if not data.exists():
        return replace(entry, outcome=Outcome("unmatched", "They were not given this assignment."))
    kept = course.instructor / "graded" / f"{_key(entry.submission, assignment, data, limits)}.json"
    if kept.exists():
        outcome = Outcome(**json.loads(kept.read_bytes()))
    else:
        outcome = sit(notebook, assignment, data, limits, stop)
        files.write(kept, json.dumps(asdict(outcome)))
    return replace(entry, outcome=_with_remarks(outcome, entry.submission, assignment, student))


def _key(submission: Submission, assignment: Assignment, data: Path, limits: Limits) -> str:
    """Hash all that a result depends on, so that mending a check regrades the class."""
    digest = hashlib.sha256(submission.content + repr(limits).encode())
    for path in sorted([*assignment.folder.glob("tests/*.py"), *data.rglob("*.*")]):
        digest.update(path.read_bytes())
    return digest.hexdigest()


def _with_remarks(
    outcome: Outcome, submission: Submission, assignment: Assignment, student: Student
) -> Outcome:
    status, notes = outcome.status, [outcome.note]
    present = gradebook.answers(submission, assignment)
    if lost := [each.name for each in assignment.questions if each.name not in present]:
        status = "cells lost" if status == "graded" else status
        notes.append(f"Questions not found: {', '.join(lost)}.")
    if submission.stamp("student") not in ("", student.id):
        notes.append("This notebook was handed out to another student.")
    return replace(outcome, status=status, note=" ".join(filter(None, notes)))
