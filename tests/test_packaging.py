import doctest
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from clinfair.auditing import run
from clinfair.cohorts import examples

ROOT = Path(__file__).parents[1]


def python(*arguments, folder):
    return subprocess.run(
        [sys.executable, *arguments], cwd=folder, check=True, capture_output=True, text=True
    ).stdout


def test_the_wheel_works_outside_the_checkout_and_imports_lightly(tmp_path):
    python("-m", "hatchling", "build", "-t", "wheel", "-d", tmp_path, folder=ROOT)
    zipfile.ZipFile(next(tmp_path.glob("*.whl"))).extractall(tmp_path)
    script = (
        "import sys, clinfair; from clinfair.locations import DATA;"
        "print(DATA, len(clinfair.cohorts.nhanes()), len(clinfair.ledger.published()) > 0,"
        "{'matplotlib', 'sphinx', 'clinfair_tools'} & set(sys.modules))"
    )
    data = tmp_path.resolve() / "clinfair" / "data"
    assert python("-c", script, folder=tmp_path).strip() == f"{data} 5014 True set()"


@pytest.mark.parametrize("module", [run, examples])
def test_docstring_examples(module):
    failed, attempted = doctest.testmod(module)
    assert attempted and not failed


def test_the_readme_s_example(capsys):
    exec((ROOT / "README.md").read_text(encoding="utf-8").split("```python")[1].split("```")[0])
    assert "differs" in capsys.readouterr().out
