"""Find the book's chapters in its table of contents."""

from pathlib import Path

from sphinx_external_toc.parsing import parse_toc_yaml


class BuildError(ValueError):
    """A fault in the book's sources, with a message for their author."""


def chapters(root: Path) -> list[Path]:
    """List the notebooks in reading order, relative to the root."""
    if not (root / "_toc.yml").is_file():
        raise BuildError(
            f"There is no _toc.yml in {root}. Run this in the book's top folder, "
            "or make one with `clinfair init FOLDER`."
        )
    pages = [Path(page) for page in parse_toc_yaml(root / "_toc.yml")]
    found = [page.with_suffix(".ipynb") for page in pages if page.parts[0] == "notebooks"]
    for chapter in found:
        if not (root / chapter).is_file():
            raise BuildError(f"_toc.yml lists {chapter.as_posix()}, which does not exist.")
    return found
