"""The notebooks as committed, and what the build made of them. Run `make book` first."""

import re
from pathlib import Path
from urllib.parse import unquote, urlsplit

import nbformat
import pandas as pd
import pytest
from bs4 import BeautifulSoup

from clinfair import ledger
from clinfair_tools.publishing.contents import chapters
from clinfair_tools.publishing.execution import execute

ROOT = Path(__file__).parents[2]
CHAPTERS = chapters(ROOT)

pytestmark = pytest.mark.slow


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
    assert nbformat.read(download, 4).cells == cells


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


def test_the_ledger_page_s_summary_follows_from_its_rows():
    rows = pd.read_csv(ROOT / "_build" / "ledger.csv", index_col="id")
    ward = rows.filter(regex="^camh", axis=0)
    assert set(ward.query("basis == 'predicted' and low.notna()").verdict) == {"agrees"}
    assert (ward.query("basis == 'fitted'").verdict == "agrees").mean() > 0.9
    findings = {
        "camh.finding.men_lower_tpr": "disagrees",
        "camh.finding.black_low_tpr": "disagrees",
        "both.finding.intersectional_lowest_fnr": "agrees",
        "both.finding.intersectional_lowest_ece": "disagrees",
    }
    assert rows.verdict[list(findings)].to_dict() == findings


def test_every_link_leads_somewhere_within_the_site_or_to_the_web():
    site = ROOT / "_build" / "html"
    paths = [*site.glob("book/**/*.html"), *site.glob("notebooks/**/*.html")]
    pages = {path: BeautifulSoup(path.read_bytes(), "html.parser") for path in paths}
    anchors = {
        path: {"", *(tag["id"] for tag in page.select("[id]"))} for path, page in pages.items()
    }
    broken = []
    for path, page in pages.items():
        for link in {urlsplit(tag["href"]) for tag in page.select("a[href]")}:
            target = (path.parent / unquote(link.path)).resolve() if link.path else path
            found = (
                unquote(link.fragment) in anchors[target] if target in pages else target.is_file()
            )
            if link.scheme != "https" and not (found and target.is_relative_to(site)):
                broken.append((path.name, link.geturl()))
    assert len(pages) > len(CHAPTERS) and broken == []


@pytest.mark.parametrize("chapter", CHAPTERS, ids=lambda path: path.stem)
def test_every_captioned_table_reaches_the_site(chapter):
    page = (ROOT / "_build" / "html" / chapter.with_suffix(".html")).read_text("utf-8")
    asked_for = (ROOT / chapter).read_text("utf-8").count("show_table(")
    assert page.count('<p class="table-caption">') == asked_for > 0


def test_a_downloaded_notebook_runs():
    executed = execute(ROOT / "_build" / "html" / "_sources" / CHAPTERS[0], "quick")
    assert any(
        "image/png" in o.get("data", {}) for c in executed.cells for o in c.get("outputs", [])
    )


def test_no_assignment_reaches_the_site():
    site = ROOT / "_build" / "html"
    texts = [p for p in site.rglob("*") if p.suffix in {".html", ".ipynb", ".js", ".md"}]
    assert texts and not [
        p for p in texts if re.search(rb"def test_\w+\(|\*\*Rubric", p.read_bytes())
    ]
