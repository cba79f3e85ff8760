import re
from pathlib import Path

import nbformat
import pytest
import yaml
from nbformat.v4 import new_markdown_cell, new_notebook

from clinfair_tools.publishing import build, settings
from clinfair_tools.publishing.contents import BuildError

ROOT = Path(__file__).parents[2]
ADDRESS = "https://github.com/owner/book"


def completed(folder, url, binder=True):
    """Complete the book's own _config.yml, with only the address changed."""
    config = yaml.safe_load((ROOT / "_config.yml").read_text(encoding="utf-8"))
    config["repository"]["url"] = url
    (folder / "_config.yml").write_text(yaml.safe_dump(config))
    if binder:
        (folder / ".binder").mkdir()
    return settings.completed(folder, "full")


@pytest.mark.parametrize("url", ["", None])
def test_there_are_no_buttons_without_an_address(tmp_path, url):
    text = completed(tmp_path, url)
    assert not re.search("repository|launch", text)
    assert "<strong>full</strong>" in text


def test_binder_is_offered_only_with_its_environment(tmp_path):
    config = yaml.safe_load(completed(tmp_path, ADDRESS, binder=False))
    assert config["html"]["use_repository_button"] and "launch_buttons" not in config


@pytest.mark.parametrize("url", ["owner/book", "git@github.com:o/b.git", f"{ADDRESS}/tree/main", 3])
def test_a_bad_address_is_explained(tmp_path, url):
    with pytest.raises(BuildError, match="OWNER/NAME"):
        completed(tmp_path, url)


@pytest.mark.parametrize("text", ["", "title: [", f"repository: {ADDRESS}"])
def test_bad_settings_are_explained(tmp_path, text):
    (tmp_path / "_config.yml").write_text(text)
    with pytest.raises(BuildError, match=r"_config\.yml"):
        settings.completed(tmp_path, "quick")


@pytest.mark.slow
def test_the_buttons_follow_from_the_address(tmp_path):
    stage = tmp_path / "stage"
    for folder in "book/_static", "notebooks":
        (stage / folder).mkdir(parents=True)
    (stage / "_config.yml").write_text(completed(tmp_path, f"{ADDRESS}.git"))
    (stage / "_toc.yml").write_text("format: jb-book\nroot: notebooks/one")
    (stage / "book" / "references.bib").touch()
    nbformat.write(new_notebook(cells=[new_markdown_cell("# One")]), stage / "notebooks/one.ipynb")
    page = (build._render(tmp_path, stage) / "notebooks" / "one.html").read_text(encoding="utf-8")
    assert f'href="{ADDRESS}"' in page and "colab" not in page.lower()
    assert "mybinder.org/v2/gh/owner/book/main?urlpath=lab/tree/notebooks/one.ipynb" in page
