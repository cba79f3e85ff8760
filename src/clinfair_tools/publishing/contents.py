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


def select(known: list[Path], names: list[str]) -> list[Path]:
    """Pick chapters by number, path or part of a name. No names means all of them."""
    chosen = set() if names else set(known)
    for name in names:
        if name.isdigit():
            matches = {each for each in known if each.name.startswith(f"{int(name):02}-")}
        else:
            matches = {each for each in known if Path(name).as_posix() in each.as_posix()}
        if not matches:
            listed = "\n".join(f"  {each.stem}" for each in known)
            raise BuildError(f"No chapter matches {name!r}. The chapters are:\n{listed}")
        chosen |= matches
    return [each for each in known if each in chosen]
