"""The script that runs in a submission's folder: otter grades it, and the result goes to a file."""

import faulthandler
import json
import sys
from pathlib import Path

from otter.execute import grade_notebook
from otter.test_files import GradingResults, TestFile

STOPS = {"SystemExit": "exited", "MemoryError": "out of memory"}


def hints(question: TestFile) -> list[str]:
    """Explain the failed checks. Of a hidden one, give only what its author wrote for students."""
    return [
        result.test_case.failure_message or "A hidden check failed."
        if result.test_case.hidden
        # otter's message has three lines that quote the check, and then the error.
        else (result.message or "").split("\n", 3)[-1].removeprefix("AssertionError: ")[:500]
        for result in question.test_case_results
        if not result.passed
    ]


def summarise(results: GradingResults) -> dict[str, object]:
    if results.has_catastrophic_failure():
        return {"status": "exited", "note": "The notebook kept the checks from finishing."}
    outputs = [output for cell in results.notebook.cells for output in cell.get("outputs", [])]
    errors = [output.ename for output in outputs if output.output_type == "error"]
    return {
        "status": next((STOPS[name] for name in errors if name in STOPS), "graded"),
        "note": f"Cells that raised an error: {len(errors)}, first {errors[0]}." if errors else "",
        "points": {name: each.score for name, each in results.results.items()},
        "feedback": {name: hints(each) for name, each in results.results.items()},
    }


if __name__ == "__main__":
    notebook, result, seconds = sys.argv[1:]
    # If the grader itself is killed, nobody else would stop an endless loop.
    faulthandler.dump_traceback_later(float(seconds) + 10, exit=True)
    tests = Path("tests").resolve()
    graded = grade_notebook(
        notebook, test_dir=tests.as_posix(), tests_glob=[p.as_posix() for p in tests.glob("*.py")]
    )
    Path(result).write_text(json.dumps(summarise(graded)), encoding="utf-8")
