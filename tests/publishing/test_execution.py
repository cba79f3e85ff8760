from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from clinfair import locations
from clinfair_tools.publishing.contents import BuildError
from clinfair_tools.publishing.execution import Results, execute

KERNEL = {"kernelspec": {"name": "python3", "display_name": "Python 3", "language": "python"}}


def write(root, name, *code):
    parameters = new_code_cell("profile = 'quick'", metadata={"tags": ["parameters"]})
    cells = [new_markdown_cell("# Title"), parameters, *map(new_code_cell, code)]
    nbformat.write(new_notebook(cells=cells, metadata=KERNEL), root / name)
    return Path(name)


@pytest.mark.slow
def test_failures_name_their_cells_and_good_results_are_kept(tmp_path, capsys):
    good = write(tmp_path, "good.ipynb", "print(profile)")
    bad = write(tmp_path, "bad.ipynb", "1", "from clinfair.page import check\ncheck(0, 'it holds')")
    dead = write(tmp_path, "dead.ipynb", "import os; os._exit(1)")
    source = (tmp_path / good).read_bytes()
    results = Results(tmp_path, "full")
    with pytest.raises(BuildError) as failure:
        results.update([bad, dead, good])
    assert "bad.ipynb, cell 4:" in str(failure.value) and "it holds" in str(failure.value)
    assert "dead.ipynb, cell 3:" in str(failure.value) and "kernel died" in str(failure.value)
    assert nbformat.read(results.path(good), 4).cells[-1].outputs[0].text == "full\n"
    assert not results.path(bad).exists()
    assert (tmp_path / good).read_bytes() == source
    results.update([good])
    assert "0 to run, 1 unchanged" in capsys.readouterr().out


def test_a_result_depends_on_the_notebook_package_data_and_profile(tmp_path, monkeypatch):
    for name in "PACKAGE", "DATA":
        (tmp_path / name).mkdir()
        monkeypatch.setattr(locations, name, tmp_path / name)
    chapter = write(tmp_path, "one.ipynb", "1")
    seen = [Results(tmp_path, "quick").path(chapter), Results(tmp_path, "full").path(chapter)]
    for changed in "PACKAGE/a.py", "DATA/a.csv", "one.ipynb":
        (tmp_path / changed).write_text("changed")
        seen.append(Results(tmp_path, "quick").path(chapter))
    assert len(set(seen)) == 5
    write(tmp_path, "other.ipynb", "2")
    assert Results(tmp_path, "quick").path(chapter) == seen[-1]


@pytest.mark.slow
def test_the_public_build_ignores_a_saved_folder_of_real_data(tmp_path):
    saved = new_code_cell("mimic_folder = 'mine'", metadata={"tags": ["parameters"]})
    cells = [saved, new_code_cell("print(mimic_folder)")]
    nbformat.write(new_notebook(cells=cells, metadata=KERNEL), tmp_path / "a.ipynb")
    assert execute(tmp_path / "a.ipynb", "quick").cells[-1].outputs[0].text == "None\n"
