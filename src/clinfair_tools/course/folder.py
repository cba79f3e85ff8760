"""The folder that `clinfair assign` writes and `clinfair grade` reads."""

import hmac
import json
import secrets
from dataclasses import asdict, dataclass
from pathlib import Path

from clinfair_tools import files
from clinfair_tools.course.roster import Student

FORMAT = 1
EVERYBODY = Student("everybody")  # owns the one data set of a course with no roster
ANSWER = "answer.json"


@dataclass(frozen=True)
class Question:
    name: str
    points: float
    heading: str  # the first line of its prompt, by which it is found in a submission
    prompt: str
    rubric: str | None  # only a written question has one


@dataclass(frozen=True)
class Assignment:
    """The instructor's copy of one assignment."""

    folder: Path

    @property
    def name(self) -> str:
        return self.folder.name

    @property
    def notebook(self) -> str:
        return f"{self.name}.ipynb"

    @property
    def questions(self) -> list[Question]:
        listed = json.loads((self.folder / "questions.json").read_bytes())
        return [Question(**question) for question in listed]

    def data(self, student: Student) -> Path:
        return self.folder / "data" / student.folder


class Course:
    """A course's secret, students and assignments. Nothing that is stored is ever replaced."""

    def __init__(self, root: Path) -> None:
        self.instructor, self.handouts = root / "instructor", root / "student"
        self._record = self.instructor / "course.json"

    @classmethod
    def open(cls, path: Path) -> "Course":
        """Open a course by its folder, or by the instructor's folder within it."""
        course = cls(path.parent if (path / "course.json").is_file() else path)
        if not course._record.is_file():
            raise ValueError(f"{path} has no instructor/course.json. Give the --out of `assign`.")
        return course

    def enrol(self, roster: list[Student] | None) -> None:
        """Start the course if it is new, and add the students who are not yet in it."""
        if not self._record.exists():
            if self.assignments:
                raise ValueError(f"{self._record} is missing. Restore it, or use a new folder.")
            record = {"format": FORMAT, "secret": secrets.token_hex(32), "personal": bool(roster)}
            files.write(self._record, json.dumps(record, indent=1))
            self._record.chmod(0o600)
        if roster and not self.personal:
            raise ValueError(
                "This course was made without a roster, so its students share one set of data. "
                "Give another --out to make personal ones."
            )
        known = self.students
        for student in roster or []:
            if not self._student_file(student).exists():
                self._require_new(student, known)
                files.write(self._student_file(student), json.dumps(asdict(student)))

    @property
    def personal(self) -> bool:
        """Whether each student has their own data."""
        return bool(self._read()["personal"])

    @property
    def students(self) -> list[Student]:
        listed = [
            json.loads(p.read_bytes()) for p in sorted(self.instructor.glob("students/*.json"))
        ]
        return [Student(each["id"], each["name"], tuple(each["aliases"])) for each in listed]

    @property
    def assignments(self) -> list[Assignment]:
        made = sorted(self.instructor.glob("[!.]*/questions.json"))
        return [Assignment(path.parent) for path in made]

    def seed(self, assignment: Assignment, student: Student) -> int:
        """Derive a seed that depends on nobody else, and is too long to find by trying."""
        whose = f"{assignment.name}/{student.folder}".encode()
        return int.from_bytes(hmac.digest(self._read()["secret"].encode(), whose, "sha256")[:16])

    def handout(self, assignment: Assignment, student: Student) -> Path:
        return self.handouts / assignment.name / (student.folder if self.personal else "")

    def _student_file(self, student: Student) -> Path:
        return self.instructor / "students" / f"{student.folder}.json"

    def _require_new(self, student: Student, known: list[Student]) -> None:
        """A roster exported another way must not give the class a second set of data."""
        for other in known:
            if other.id in student.aliases or student.id in other.aliases:
                raise ValueError(
                    f"{student.id!r} seems to be the student already enrolled as {other.id!r}. "
                    "Identify students by the same column as before."
                )

    def _read(self) -> dict:
        record = json.loads(self._record.read_bytes())
        if record["format"] > FORMAT:
            raise ValueError(f"{self._record} was made by a later clinfair. Upgrade to read it.")
        return dict(record)
