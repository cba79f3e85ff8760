"""Find the notebooks in a download from a course system, and say whose each is."""

import io
import json
import re
import zlib
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import cached_property, partial
from itertools import islice
from pathlib import Path
from zipfile import BadZipFile, ZipFile

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from clinfair_tools.course.folder import Assignment
from clinfair_tools.course.roster import Student, words

MOST_BYTES = 50 * 2**20
MOST_NOTEBOOKS_IN_A_ZIP = 10
UNREADABLE = (OSError, EOFError, BadZipFile, RuntimeError, zlib.error)
CLUTTER = re.compile(r"(^|/)(\.[^./]|__MACOSX)")
# What each system puts in front of the file's own name. The group is the student.
SYSTEMS = [
    re.compile(pattern)
    for pattern in [
        r"^(.+?)_\d+_assignsubmission_",  # Moodle
        r"_([^_]+)_attempt_\d{4}-",  # Blackboard
        r"^\d+-\d+ - (.+?) - ",  # Brightspace
        r"^([^_/]+_(?:(?:LATE|late)_)?\d+)_\d+_",  # Canvas
    ]
]


@dataclass(frozen=True)
class Submission:
    path: str  # within the download, and through any zip
    content: bytes = b""
    fault: str = "It is not a notebook that Jupyter can open."  # shown if it cannot be read

    @cached_property
    def notebook(self) -> nbformat.NotebookNode | None:
        """Rebuild the notebook from its cells' text alone, or give None if it has no such form."""
        make = {"code": new_code_cell, "markdown": new_markdown_cell, "raw": new_markdown_cell}
        try:
            saved = json.loads(self.content)
            cells = [make[cell["cell_type"]]("".join(cell["source"])) for cell in saved["cells"]]
            about = saved.get("metadata", {})
            stamps = {
                "assignment": str(about.get("otter", {}).get("assignment_name", "")),
                "student": str(about.get("clinfair", {}).get("student", "")),
            }
        except (ValueError, LookupError, TypeError, AttributeError, RecursionError):
            return None
        return new_notebook(cells=cells, metadata={"stamps": stamps})

    def stamp(self, kind: str) -> str:
        return self.notebook.metadata.stamps[kind] if self.notebook else ""


def find(download: Path) -> tuple[list[Submission], list[str]]:
    """List the submissions in a folder, zip or notebook, and the files that are neither kind."""
    if download.is_file() and download.suffix.lower() == ".zip":
        return _sort(_unzip(download, ""))
    if not download.exists():
        raise ValueError(f"There is no folder or zip called {download}.")
    top = download if download.is_dir() else download.parent
    paths = (
        sorted(p for p in download.rglob("*") if p.is_file()) if download.is_dir() else [download]
    )
    named = {path.relative_to(top).as_posix(): path for path in paths}
    return _sort(
        found
        for name, path in named.items()
        if not CLUTTER.search(name)
        for found in _open(name, path.stat().st_size, path.read_bytes)
    )


def _sort(found: Iterator[Submission | str]) -> tuple[list[Submission], list[str]]:
    listed = list(found)
    others = [each for each in listed if isinstance(each, str)]
    return [each for each in listed if isinstance(each, Submission)], others


def _open(name: str, size: int, read: Callable[[], bytes]) -> Iterator[Submission | str]:
    suffixes = name.lower().removesuffix(".json").removesuffix(".txt")  # browsers add these
    if not suffixes.endswith((".ipynb", ".zip")):
        yield name
    elif size > MOST_BYTES or name.lower().count(".zip/") > 1:
        yield Submission(name, fault="It is over 50 MiB, or is zipped several times.")
    else:
        try:
            content = read()
        except UNREADABLE as error:
            yield Submission(name, fault=f"It cannot be opened: {error}")
            return
        if suffixes.endswith(".ipynb"):
            yield Submission(name, content)
            return
        inside = (x for x in _unzip(io.BytesIO(content), f"{name}/") if isinstance(x, Submission))
        yield from list(islice(inside, MOST_NOTEBOOKS_IN_A_ZIP)) or [
            Submission(name, fault="The zip holds no notebook.")
        ]


def _unzip(source: Path | io.BytesIO, prefix: str) -> Iterator[Submission | str]:
    """Read a zip in memory, so that no name in it can reach the disk."""
    try:
        package = ZipFile(source)
    except UNREADABLE as error:
        if not prefix:
            raise ValueError(f"{source} is a damaged zip. Download it again.") from error
        yield Submission(prefix.rstrip("/"), fault="The zip is damaged.")
        return
    with package:
        for entry in package.infolist():
            if not (entry.is_dir() or CLUTTER.search(entry.filename)):
                yield from _open(
                    prefix + entry.filename, entry.file_size, partial(package.read, entry)
                )


def which_assignment(submission: Submission, known: list[Assignment]) -> Assignment | None:
    """Go by the notebook's own record, then its first cells, then its name."""
    cells = submission.notebook.cells[:3] if submission.notebook else []
    for clue in submission.stamp("assignment"), " ".join(c.source for c in cells), submission.path:
        if matches := [each for each in known if each.name in clue]:
            return max(matches, key=lambda each: len(each.name))
    return None


def whose(
    submission: Submission, roster: list[Student], assignments: list[Assignment]
) -> Student | None:
    """Go by the file's name, which the course system chose, before anything inside it."""
    path = submission.path
    for assignment in assignments:
        path = path.replace(assignment.name, "")
    given = next(
        (
            found[1]
            for system in SYSTEMS
            for part in path.split("/")
            if (found := system.search(part))
        ),
        None,
    )
    given = given and re.sub("_late_", "_", given, flags=re.IGNORECASE)
    if not roster:
        return Student(given or _plain_name(path) or submission.path)
    for clue in filter(None, [given, path, submission.stamp("student")]):
        scores = {student: _likeness(words(clue), student) for student in roster}
        best = [student for student in roster if scores[student] == max(scores.values()) > (0, 0)]
        if len(best) == 1:
            return best[0]
    return None


def _plain_name(path: str) -> str:
    """Take 'ada' from ada.ipynb, ada (1).zip, ada_.ipynb or ada/anything.ipynb."""
    stems = (
        re.sub(r"(?i)( ?\(\d+\))?(\.(ipynb|zip|json|txt))*$", "", part) for part in path.split("/")
    )
    return next(filter(None, (stem.strip(" _-") for stem in stems)), "")


def _likeness(clue: list[str], student: Student) -> tuple[int, int]:
    """Rank a whole identifier above a whole name, and a longer match above a shorter."""
    runs = {"".join(clue[i:j]) for i in range(len(clue)) for j in range(i + 1, len(clue) + 1)}
    known = [student.id, *student.aliases, *(a.partition("@")[0] for a in student.aliases)]
    name = words(student.name)
    names = ["".join(name[turn:] + name[:turn]) for turn in range(len(name))]
    ids = ["".join(words(each)) for each in known]
    by_id, by_name = (max((len(x) for x in kind if x in runs), default=0) for kind in (ids, names))
    return by_id, by_name
