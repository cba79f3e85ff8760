"""Run notebooks through papermill, in parallel, and keep each result until its inputs change."""

import hashlib
import os
import shutil
import sys
import textwrap
import time
from importlib.metadata import distributions
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import papermill
from joblib import Parallel, delayed
from nbclient.exceptions import DeadKernelError

from clinfair import locations
from clinfair.progress import BUILDING
from clinfair_tools import files
from clinfair_tools.batches import counted
from clinfair_tools.publishing.contents import BuildError

Mimic = dict[str, str] | None


class Results:
    """The executed notebooks of one profile. A file's name holds the hash of all that made it.

    ``mimic`` holds the parameters of a run on real data, whose results are kept apart.
    """

    def __init__(self, root: Path, profile: str, mimic: Mimic = None) -> None:
        self.root, self.profile, self.mimic = root, profile, mimic
        self.home = root / "_build" / "mimic" if mimic else root / "_build"
        self.folder = self.home / "executed" / profile
        libraries = sorted({f"{each.name} {each.version}" for each in distributions()})
        self.inputs = f"{locations.fingerprint()} {sys.version} {libraries}"

    def path(self, chapter: Path) -> Path:
        key = hashlib.sha256(self.inputs.encode() + (self.root / chapter).read_bytes()).hexdigest()
        return self.folder / chapter.with_suffix("") / f"{key[:20]}.ipynb"

    def update(self, chapters: list[Path]) -> None:
        """Run the chapters that have no current result. One failure does not stop the others."""
        stale = [chapter for chapter in chapters if not self.path(chapter).exists()]
        print(
            f"Notebooks: {len(stale)} to run, {len(chapters) - len(stale)} unchanged.", flush=True
        )
        jobs = (
            delayed(run)(self.root, each, self.path(each), self.profile, self.mimic)
            for each in stale
        )
        failures = []
        # Processes, because papermill changes the working folder of the process that calls it.
        workers = Parallel(n_jobs=-1, batch_size=1, return_as="generator_unordered")
        for chapter, seconds, failure in counted(workers(jobs), "Running", len(stale)):
            outcome = "FAILED" if failure else "ran"
            print(f"{outcome:>8} {chapter.as_posix()} ({seconds:.0f} s)", flush=True)
            failures += [failure] if failure else []
        if failures:
            raise BuildError("\n\n".join(failures))


def run(
    root: Path, chapter: Path, result: Path, profile: str, mimic: Mimic
) -> tuple[Path, float, str | None]:
    start = time.perf_counter()
    try:
        executed = execute(root / chapter, profile, mimic)
    except BuildError as error:
        return chapter, time.perf_counter() - start, f"{chapter.as_posix()}{error}"
    shutil.rmtree(result.parent, ignore_errors=True)  # the chapter's outdated results
    files.write(result, nbformat.writes(executed))
    return chapter, time.perf_counter() - start, None


def execute(source: Path, profile: str, mimic: Mimic = None) -> nbformat.NotebookNode:
    """Run a notebook in an empty folder, so that it can lean on no file beside it."""
    try:
        notebook = nbformat.read(source, as_version=4)
    except (ValueError, nbformat.ValidationError) as error:
        raise BuildError(f" is not a valid notebook: {error}") from error
    if sum("parameters" in cell.metadata.get("tags", []) for cell in notebook.cells) != 1:
        raise BuildError(' needs one cell tagged "parameters", holding profile = "quick".')
    os.environ[BUILDING] = "1"
    parameters: dict[str, str | None] = {"profile": profile, **(mimic or {})}
    if mimic:
        notebook.cells = [
            cell for cell in notebook.cells if "simulation" not in cell.metadata.get("tags", [])
        ]
        # A failed check is then a note, as in JupyterLab, and progress bars still never draw.
        os.environ.update({BUILDING: "", "TQDM_MININTERVAL": "inf"})
    elif any("mimic_folder" in cell.source for cell in notebook.cells):
        # An author may have saved their own folder, whose data must not reach the public site.
        parameters["mimic_folder"] = None
    started = []
    with TemporaryDirectory() as scratch:
        try:
            return papermill.execute_notebook(
                notebook,
                None,
                parameters=parameters,
                kernel_name="python3",
                cwd=scratch,
                progress_bar=False,
                extra_arguments=["--log-level=CRITICAL"],
                on_cell_start=lambda cell, cell_index: started.append((cell_index, cell.source)),
            )
        except (papermill.PapermillExecutionError, DeadKernelError) as error:
            # With the injected parameters before it, a cell's index is its number from 1.
            number, code = started[-1]
            opening = textwrap.indent("\n".join(code.splitlines()[:8]), "    ")
            if isinstance(error, DeadKernelError):
                problem = "The kernel died."
            else:
                problem = f"{error.ename}: {error.evalue}"
            raise BuildError(f", cell {number}:\n{opening}\n{problem}") from error
