"""Split a master notebook into the student's copy, the solution and the checks."""

import json
import shutil
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any
from zipfile import ZipFile

import nbformat
import otter.assign
from otter.assign.blocks import BlockType, get_cell_config, is_block_boundary_cell
from otter.nbmeta_config import NBMetadataConfig
from otter.test_files import create_test_file

from clinfair_tools.course.folder import ANSWER, Assignment, Question


def split(master: Path, target: Path) -> None:
    """Fill a new folder with all that handing out and grading will need."""
    with TemporaryDirectory() as scratch:
        # otter works beside the master, so give it a copy.
        copy = shutil.copy(master, scratch)
        otter.assign.main(copy, f"{scratch}/out", no_pdfs=True, no_run_tests=True)
        made = Path(scratch, "out")
        with ZipFile(next(made.glob("autograder/*.zip"))) as package:
            package.extractall(target, [n for n in package.namelist() if n.startswith("tests/")])
            shutil.copy(package.filename or "", target / "autograder.zip")
        shutil.copy(made / "autograder" / master.name, target / "solution.ipynb")
        shutil.copy(made / "student" / master.name, target / "blank.ipynb")
    shutil.copy(master, target / "master.ipynb")
    questions = [asdict(each) for each in _questions(master, target / "tests")]
    (target / "questions.json").write_text(json.dumps(questions, indent=1), encoding="utf-8")


def _questions(master: Path, tests: Path) -> Iterator[Question]:
    cells = nbformat.read(master, 4).cells
    starts = [n for n, cell in enumerate(cells) if is_block_boundary_cell(cell, BlockType.QUESTION)]
    for start in starts:
        config, prompt = get_cell_config(cells[start]), cells[start + 1].source
        name, heading = config["name"], prompt.splitlines()[0]
        if not heading.startswith("#"):
            raise ValueError(f"question {name} must open with a Markdown heading")
        if config.get("manual"):
            solution = next(
                n
                for n in range(start, len(cells))
                if is_block_boundary_cell(cells[n], BlockType.SOLUTION)
            )
            yield Question(name, config["points"], heading, prompt, cells[solution + 1].source)
        else:
            checks = create_test_file(str(tests / f"{name}.py"), NBMetadataConfig())
            yield Question(name, checks.possible, heading, prompt, None)


def make_data(assignment: Assignment, seed: int, target: Path) -> None:
    """Call the master's make_data, which writes the student's files and returns their answer."""
    target.mkdir()
    names: dict[str, Any] = {}
    for cell in nbformat.read(assignment.folder / "master.ipynb", 4).cells:
        if "make-data" in cell.metadata.get("tags", []):
            exec(cell.source, names)
    answer = names["make_data"](seed, target) if names else {}
    (target / ANSWER).write_text(json.dumps(answer, indent=1), encoding="utf-8")
