"""Choose the notebooks that a command works on, and show how far it has got."""

import re
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import TypeVar

from rich.progress import MofNCompleteColumn, Progress, SpinnerColumn, TimeElapsedColumn

Item = TypeVar("Item")


def select(known: list[Path], names: list[str], kind: str) -> list[Path]:
    """Pick by number or, failing that, by part of a path. No names means all of them."""
    chosen = set() if names else set(known)
    for name in names:
        numbered = re.compile(rf"0*{re.escape(name.lstrip('0'))}-")
        matches = {each for each in known if name.isdigit() and numbered.match(each.name)}
        matches = matches or {each for each in known if Path(name).as_posix() in each.as_posix()}
        if not matches:
            listed = "\n".join(f"  {each.stem}" for each in known)
            raise ValueError(f"No {kind} matches {name!r}. The {kind}s are:\n{listed}")
        chosen |= matches
    return [each for each in known if each in chosen]


def counted(items: Iterable[Item], doing: str, total: int) -> Iterator[Item]:
    """Pass the items through, below a count and a clock that ticks however long one takes."""
    columns = SpinnerColumn(), doing, MofNCompleteColumn(), TimeElapsedColumn()
    with Progress(*columns, transient=True) as progress:
        yield from progress.track(items, total)
