"""Find the header's row and the wanted columns, however their names were typed."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from clinfair_tools.reading.table import Layout

MOST_TITLE_ROWS = 50


def tidy(text: object) -> str:
    """Drop the differences that nobody sees: stray spaces, and two ways to store an accent."""
    visible = re.sub("[\0\ufeff\u200b]", "", str(text))
    return " ".join(unicodedata.normalize("NFC", visible).split())


def key(name: object) -> str:
    """Make 'Risk Score' and 'risk_score' the same column name."""
    return tidy(re.sub("[_-]", " ", str(name))).casefold()


def header_row(lines: Sequence[str], wanted: Sequence[str], layout: Layout) -> int:
    """Find the first row that names the most wanted columns, counting from 1."""
    if not any(map(tidy, lines)):
        raise ValueError("The file is empty.")
    if layout.header_row is not None:
        if not 1 <= layout.header_row <= min(len(lines), MOST_TITLE_ROWS):
            raise ValueError(f"--header-row must be from 1 to {min(len(lines), MOST_TITLE_ROWS)}.")
        return layout.header_row
    counts = mentions(lines, wanted)
    return counts.index(max(counts)) + 1


def mentions(lines: Iterable[str], wanted: Sequence[str]) -> list[int]:
    """Count the wanted names that stand alone in each line. A blank line comes last."""
    cell = r"(?:^|[,;|]) ?\"? ?{} ?\"? ?(?:$|[,;|])"
    patterns = [re.compile(cell.format(re.escape(key(name)))) for name in wanted]
    plain = [key(line.replace("\t", "|")) for line in lines]
    return [
        sum(bool(p.search(line)) for p in patterns) if line.strip(",;| ") else -1 for line in plain
    ]


def find_columns(header: Sequence[str], wanted: Sequence[str]) -> dict[str, int]:
    """Find each wanted column, by its exact name if that is there."""
    places: dict[str, int] = {}
    for name in filter(key, wanted):
        exact = [place for place, own in enumerate(header) if own == name]
        found = exact or [place for place, own in enumerate(header) if key(own) == key(name)]
        if len(found) > 1:
            raise ValueError(f"More than one column is called {name!r}. Rename or remove one.")
        if found:
            places[name] = found[0]
    return places
