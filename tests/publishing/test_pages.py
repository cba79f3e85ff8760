from pathlib import Path

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook, new_output

from clinfair import ledger
from clinfair_tools.publishing import ledger_page
from clinfair_tools.publishing.contents import BuildError
from clinfair_tools.publishing.markup import to_myst
from clinfair_tools.publishing.pages import Page


def staged(tmp_path, *cells):
    metadata = {
        "kernelspec": {"name": "python3", "display_name": "Python 3"},
        "language_info": {"name": "python"},
        "papermill": {"input_path": "/private/path"},
    }
    Page(tmp_path / "one.ipynb").write(new_notebook(cells=list(cells), metadata=metadata))
    return nbformat.read(tmp_path / "one.ipynb", 4)


@pytest.mark.parametrize(
    ("plain", "myst"),
    [
        ("[Hardt (2016)](../../book/references.md#hardt2016)", "{cite:t}`hardt2016`"),
        ("([Hardt, 2016](../../book/references.md#hardt2016))", "({cite:alp}`hardt2016`)"),
        ("[rates](../../book/glossary.md#base-rate)", "{term}`rates <base rate>`"),
        ("[next](02-next.ipynb)", "[next](02-next.ipynb)"),
        ("> **Note.** a\n> b\n\nc", "`````{admonition} Note\n:class: note\n\na\nb\n`````\n\nc"),
    ],
)
def test_markup(plain, myst):
    assert to_myst(plain) == myst


def test_prose_is_lifted_out_of_a_hidden_cell(tmp_path):
    about = {"clinfair": {"role": "prose"}}
    said = new_output("display_data", {"text/markdown": "It is 3."}, metadata=about)
    page = staged(
        tmp_path, new_code_cell("say()", outputs=[said], metadata={"tags": ["remove-input"]})
    )
    assert [(cell.cell_type, cell.source) for cell in page.cells] == [("markdown", "It is 3.")]
    assert "papermill" not in page.metadata


@pytest.mark.parametrize(
    ("cell", "message"),
    [
        (new_code_cell(outputs=[new_output("display_data", {"image/png": ""})]), "no caption"),
        (new_code_cell(outputs=[new_output("stream", name="stderr", text="Careful")]), "warning"),
        (new_markdown_cell("Try this", metadata={"tags": ["exercise"]}), "must start with"),
    ],
)
def test_a_break_with_the_convention_names_its_cell(tmp_path, cell, message):
    with pytest.raises(BuildError, match=f"one.ipynb, cell 2: .*{message}"):
        staged(tmp_path, new_markdown_cell("# Title"), cell)


def test_a_ledger_row_belongs_to_one_chapter():
    output = new_output("display_data", {ledger.MIME: {"rows": [{"id": "camh.patients"}]}})
    notebook = new_notebook(cells=[new_code_cell(outputs=[output])])
    with pytest.raises(BuildError, match="more than once: a, b"):
        ledger_page.collect({Path("a.ipynb"): notebook, Path("b.ipynb"): notebook})
