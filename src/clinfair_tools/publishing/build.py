"""The steps of a build. Everything is written under _build/, so the sources never change."""

import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat
from nbformat.v4 import new_markdown_cell, new_notebook

from clinfair import cohorts
from clinfair_tools.batches import select
from clinfair_tools.publishing import contents, ledger_page, settings
from clinfair_tools.publishing.contents import BuildError
from clinfair_tools.publishing.execution import Results
from clinfair_tools.publishing.pages import Page

MIMIC_CHAPTERS = ["15", "16", "17", "18"]


def build_book(root: Path, profile: str, names: list[str]) -> Path:
    """Build the site, and return its folder. With names, other chapters are not rerun."""
    chapters = contents.chapters(root)
    results = Results(root, profile)
    results.update(select(chapters, names, "chapter"))
    stage = _stage(root, chapters, results)
    site = _render(root, stage)
    for chapter in chapters:
        # A reader who downloads a chapter should get the notebook, not the staged page.
        _copy_without_outputs(root / chapter, site / "_sources" / chapter)
    shutil.copy(stage / "book" / "ledger.csv", root / "_build")
    return site


def build_mimic(root: Path, profile: str, names: list[str], folder: Path, definition: str) -> Path:
    """Build a private site from real visits, always afresh and wholly within _build/mimic."""
    chapters = contents.chapters(root)
    chosen = select(select(chapters, MIMIC_CHAPTERS, "chapter"), names, "chapter")
    folder = folder.expanduser().resolve()
    results = Results(root, profile, {"mimic_folder": str(folder), "mimic_definition": definition})
    if folder.is_relative_to(results.home.resolve()):
        raise BuildError(f"Move the data out of {results.home}, which this build empties.")
    print(cohorts.mimic_exclusions(folder, definition))  # a bad file stops us here, and only once
    if results.home.exists():
        shutil.rmtree(results.home)
    results.update(chosen)
    # Other pages may link to sections that were left out.
    site = _render(results.home, _stage(root, chapters, results), strict=False)
    return site.rename(results.home / "html")


def _stage(root: Path, chapters: list[Path], results: Results) -> Path:
    stage = results.home / "stage"
    shutil.rmtree(stage, ignore_errors=True)
    shutil.copytree(root / "book", stage / "book")
    shutil.copy(root / "_toc.yml", stage)
    (stage / "_config.yml").write_text(settings.completed(root, results.profile), encoding="utf-8")
    executed = {}
    for chapter in chapters:
        if results.path(chapter).exists():
            executed[chapter] = nbformat.read(results.path(chapter), as_version=4)
            Page(stage / chapter).write(executed[chapter])
        else:
            _placeholder(root / chapter, stage / chapter)
    ledger_page.write(ledger_page.collect(executed), stage / "book")
    return stage


def _copy_without_outputs(source: Path, target: Path) -> None:
    """An author's saved outputs may come from private data."""
    notebook = nbformat.read(source, 4)
    for cell in notebook.cells:
        if cell.cell_type == "code":
            cell.outputs, cell.execution_count = [], None
    nbformat.write(notebook, target)


def _placeholder(source: Path, target: Path) -> None:
    """Keep the chapter's headings, since other pages link to them."""
    prose = [cell.source for cell in nbformat.read(source, 4).cells if cell.cell_type == "markdown"]
    title, *sections = re.findall(r"(?m)^##? .+", "\n".join(prose)) or [f"# {source.stem}"]
    notice = "This build left the chapter out. Run `clinfair build` to add it."
    text = "\n\n".join([title, notice, *sections])
    target.parent.mkdir(parents=True, exist_ok=True)
    nbformat.write(new_notebook(cells=[new_markdown_cell(text)]), target)


def _render(root: Path, stage: Path, strict: bool = True) -> Path:
    # Sphinx warns only about pages that it reads anew, so a kept cache would hide faults.
    for leftover in "html", ".doctrees", "jupyter_execute":
        shutil.rmtree(root / "_build" / leftover, ignore_errors=True)
    print("Building the site.", flush=True)
    # Sphinx keeps nearly all that it makes, so looking for garbage only costs time.
    script = "import gc; gc.disable(); from jupyter_book.cli.main import main; main()"
    jupyter_book = [sys.executable, "-c", script]
    strictly = ["--warningiserror", "--nitpick", "--keep-going"] if strict else []
    done = subprocess.run(
        [*jupyter_book, "build", stage, "--path-output", root, "--quiet", *strictly],
        capture_output=True,
        encoding="utf-8",
        errors="replace",
    )
    if done.returncode:
        problems = done.stderr.replace(f"{stage}/", "").split("Traceback")[0].strip()
        raise BuildError(f"Jupyter Book reported:\n{problems or done.stderr}")
    return root / "_build" / "html"
