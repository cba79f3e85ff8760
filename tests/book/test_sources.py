"""The notebooks as committed, and what the build made of them. Run `make book` first."""

import re
from pathlib import Path

import nbformat
import pandas as pd
import pytest

from clinfair import ledger
from clinfair_tools.publishing.contents import chapters

ROOT = Path(__file__).parents[2]
CHAPTERS = chapters(ROOT)


def test_every_notebook_is_in_the_contents():
    found = {path.relative_to(ROOT) for path in ROOT.glob("notebooks/*/*.ipynb")}
    assert {path for path in found if path.parent.name != "assignments"} == set(CHAPTERS)


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
def test_a_notebook_follows_the_convention(chapter):
    cells = nbformat.read(ROOT / chapter, 4).cells
    assert not any(cell.get("outputs") or cell.get("execution_count") for cell in cells)
    prose = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    assert not re.search(r"```\{|\{[a-z:]+\}`", prose), "JupyterLab cannot show MyST"
    tags = [cell.metadata.get("tags", []) for cell in cells]
    solutions = [cells[n + 1] for n, each in enumerate(tags) if "exercise" in each]
    assert len(solutions) >= 3
    for cell in solutions:
        assert "solution" in cell.metadata.tags and cell.metadata["jp-MarkdownHeadingCollapsed"]
    [quiz] = [cell.source for cell, each in zip(cells, tags, strict=True) if "quiz" in each]
    for question in re.split(r"\*\*\d\.\*\*", quiz)[1:]:
        verdicts = re.findall(r"</summary>\s+\*\*(Right|No)\.\*\* \S", question)
        assert verdicts.count("Right") == 1 and len(verdicts) == question.count("<details>") > 2
    download = ROOT / "_build" / "html" / "_sources" / chapter
    assert download.read_bytes() == (ROOT / chapter).read_bytes()


def test_the_ledger_recomputes_the_primer_s_examples():
    rows = pd.read_csv(ROOT / "_build" / "ledger.csv", index_col="id")
    assert list(rows) == ["published", "ours", "low", "high", "basis", "verdict", "chapter"]
    primer = ledger.published().query("work == 'Cavallo'")
    examples = rows.loc[primer.index[primer.scenario != "cited"]]
    assert len(examples) == 21
    assert set(examples.basis) == {"recomputed"} and set(examples.verdict) == {"agrees"}
    assert set(rows.verdict[primer.index[primer.scenario == "cited"]]) == {"not checkable"}


def test_every_result_of_the_aggression_study_has_a_row():
    rows = pd.read_csv(ROOT / "_build" / "ledger.csv", index_col="id")
    paper = ledger.published().query("work == 'Wang et al.'")
    results = paper[~paper.where_in_paper.fillna("").str.startswith("Methods")]
    assert set(results.index) <= set(rows.index)
    unfitted = results.query(
        "attribute != 'all' and sd.notna() and (metric != 'fpr' or attribute.str.contains('_x_'))"
    )
    assert set(rows.basis[unfitted.index]) == {"predicted"}


def test_every_result_of_the_admissions_study_has_a_row():
    rows = pd.read_csv(ROOT / "_build" / "ledger.csv", index_col="id")
    paper = ledger.published().query("work == 'Lett et al.'")
    results = paper[paper.metric.fillna("ece").str.contains("ece|fnr|auroc|auprc")]
    assert set(results.index) <= set(rows.index)
    assert "fitted" not in set(rows.basis[results.index[results.metric.isin(["ece", "fnr"])]])
