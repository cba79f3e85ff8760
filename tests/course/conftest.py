import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_raw_cell

DATA = """## Ignore ##
def make_data(seed, folder):
    (folder / "number.txt").write_text(str(seed % 10**9))
    return {"double": 2 * (seed % 10**9)}"""
CHECK = """\"\"\" # BEGIN TEST CONFIG
points: 2
hidden: true
failure_message: Double your own number.
\"\"\" # END TEST CONFIG
def test_it(double):
    import json
    assert double == json.load(open("answer.json"))["double"], "the secret check"
"""


@pytest.fixture(scope="session")
def masters(tmp_path_factory):
    """An instructor's own master, small enough to be quick."""
    cells = [
        new_raw_cell(
            "# ASSIGNMENT CONFIG\nname: tiny\nexport_cell: false\ntests:\n  ok_format: false"
        ),
        new_code_cell(DATA, metadata={"tags": ["make-data"]}),
        new_raw_cell("# BEGIN QUESTION\nname: q1"),
        new_markdown_cell("## Double it"),
        new_raw_cell("# BEGIN SOLUTION"),
        new_code_cell("double = 2 * int(open('number.txt').read())  # SOLUTION"),
        new_raw_cell("# END SOLUTION"),
        new_raw_cell("# BEGIN TESTS"),
        new_code_cell(CHECK),
        new_raw_cell("# END TESTS"),
        new_raw_cell("# END QUESTION"),
        new_raw_cell("# BEGIN QUESTION\nname: w1\nmanual: true\npoints: 3"),
        new_markdown_cell("## Say why\n\nIn a line."),
        new_raw_cell("# BEGIN SOLUTION"),
        new_markdown_cell("One point for each reason."),
        new_raw_cell("# END SOLUTION"),
        new_raw_cell("# END QUESTION"),
    ]
    kernel = {"name": "python3", "language": "python", "display_name": "Python 3"}
    folder = tmp_path_factory.mktemp("masters")
    nbformat.write(
        new_notebook(cells=cells, metadata={"kernelspec": kernel}), folder / "tiny.ipynb"
    )
    return folder


@pytest.fixture(scope="session")
def contents():
    def read(folder):
        return {p.relative_to(folder): p.read_bytes() for p in folder.rglob("*") if p.is_file()}

    return read
