"""Run one submission in its own process and folder, within limits. This is no sandbox."""

import json
import os
import shutil
import subprocess
import sys
import threading
import time
from contextlib import suppress
from dataclasses import dataclass, field
from pathlib import Path
from tempfile import TemporaryDirectory

import nbformat
import psutil

from clinfair_tools.course.folder import Assignment

EXAMINER = Path(__file__).with_name("examiner.py")


@dataclass(frozen=True)
class Limits:
    seconds: float = 120
    gibibytes: float = 2


@dataclass(frozen=True)
class Outcome:
    status: str
    note: str = ""
    points: dict[str, float] = field(default_factory=dict)  # empty if it could not be graded
    feedback: dict[str, list[str]] = field(default_factory=dict)


def sit(
    notebook: nbformat.NotebookNode,
    assignment: Assignment,
    data: Path,
    limits: Limits,
    stop: threading.Event,
) -> Outcome:
    """Run the notebook beside its data, then the checks. Setting `stop` abandons it."""
    with TemporaryDirectory(ignore_cleanup_errors=True) as scratch:
        work, result = Path(scratch, "work"), Path(scratch, "result.json")
        shutil.copytree(data, work)
        shutil.copytree(assignment.folder / "tests", work / "tests")
        nbformat.write(notebook, work / assignment.notebook)
        # Not joblib: its workers would inherit this environment, and could not be measured.
        process = psutil.Popen(
            [sys.executable, "-I", EXAMINER, assignment.notebook, result, str(limits.seconds)],
            cwd=work,
            env=_bare_environment(scratch),
            stdin=subprocess.DEVNULL,
            stdout=subprocess.DEVNULL,
            stderr=subprocess.DEVNULL,
            start_new_session=True,  # so that Ctrl-C is not taken for the submission's own exit
        )
        if broken := _watch(process, limits, stop):
            return broken
        if not result.exists():
            return Outcome("exited", "Python stopped before the checks were finished.")
        return Outcome(**json.loads(result.read_bytes()))


def _bare_environment(home: str) -> dict[str, str]:
    return {
        "PATH": os.pathsep.join([str(Path(sys.executable).parent), os.defpath]),
        "SYSTEMROOT": os.environ.get("SYSTEMROOT", ""),  # Python cannot start on Windows without it
        "PYTHONUTF8": "1",
        **dict.fromkeys(["HOME", "USERPROFILE", "TMPDIR", "TEMP"], home),
        **dict.fromkeys(["OMP_NUM_THREADS", "OPENBLAS_NUM_THREADS"], "1"),
    }


def _watch(process: psutil.Popen, limits: Limits, stop: threading.Event) -> Outcome | None:
    """Wait for the process, and end it and all that it started if it passes a limit."""
    family, deadline = {process}, time.monotonic() + limits.seconds
    try:
        while process.poll() is None:
            memory = 0
            with suppress(psutil.Error):
                family.update(process.children(recursive=True))
            for member in family:
                with suppress(psutil.Error):
                    memory += member.memory_info().rss
            if memory > limits.gibibytes * 2**30:
                return Outcome("out of memory", f"It used over {limits.gibibytes:g} GiB.")
            if time.monotonic() > deadline:
                return Outcome("timed out", f"It ran for over {limits.seconds:g} seconds.")
            if stop.wait(0.1):
                raise InterruptedError
        return None
    finally:
        for member in family:
            with suppress(psutil.Error):
                member.kill()
        process.wait()
