"""Printing the built site. Run `make book` first."""

import os
import shutil
import sys
from pathlib import Path

import pytest
from bs4 import BeautifulSoup
from typer.testing import CliRunner

from clinfair_tools.cli import app
from clinfair_tools.printing import printer

SITE = Path(__file__).parents[2] / "_build" / "html"
CHROMIUM = any(map(shutil.which, printer.BROWSERS))
FEATURES = ['class="explorable"', '<div class="math', "tag_hide-input", 'id="the-ledger"']


def abridge(site):
    """Copy the site, and leave in its menu only enough pages to show every feature."""
    shutil.copytree(SITE, site)
    intro = site / "book" / "intro.html"
    front = BeautifulSoup(intro.read_text(encoding="utf-8"), "html.parser")
    wanted = set(FEATURES)
    for link in front.select("nav.bd-links a.internal")[1:]:
        text = (intro.parent / link["href"]).read_text(encoding="utf-8")
        if found := {feature for feature in wanted if feature in text}:
            wanted -= found
        else:
            link.extract()
    intro.write_text(str(front), encoding="utf-8")


@pytest.mark.slow
@pytest.mark.skipif(not (CHROMIUM or os.environ.get("CI")), reason="needs Chromium")
def test_the_book_prints_with_nothing_hidden_or_cut_off(tmp_path, monkeypatch):
    abridge(tmp_path / "_build" / "html")
    monkeypatch.chdir(tmp_path)
    with printer.laid_out(Path("_build/html")) as page:
        for shown in "figure:has(.explorable) img", "mjx-math", ".solution pre", ".answer p":
            assert page.locator(shown).first.is_visible(), shown
        assert "Show the code" not in page.inner_text("body")
        cut_off = """all => all.filter(each => each.scrollWidth > each.clientWidth + 1
            || each.getBoundingClientRect().right > document.body.clientWidth + 1).length"""
        assert page.locator("pre, table, img").evaluate_all(cut_off) == 0
        dead = "all => all.map(a => a.hash.slice(1)).filter(id => !document.getElementById(id))"
        assert page.locator("a[href^='#']").evaluate_all(dead) == []

    result = CliRunner().invoke(app, ["pdf"])
    assert result.exit_code == 0, result.output
    pdf = Path("_build/book.pdf").read_bytes()
    assert pdf.count(b"/Type /Page\n") > 10
    assert b"/Outlines" in pdf
    assert b"file://" not in pdf


@pytest.mark.parametrize(
    ("options", "message"),
    [
        (["--browser", sys.executable], "Run `clinfair build` first"),
        (["--browser", "no-such-browser"], "not a program"),
        (["--out", "notes.md"], "ending in .pdf"),
    ],
)
def test_a_mistake_is_explained(tmp_path, monkeypatch, options, message):
    monkeypatch.chdir(tmp_path)
    result = CliRunner().invoke(app, ["pdf", *options])
    assert result.exit_code == 1 and message in result.output
