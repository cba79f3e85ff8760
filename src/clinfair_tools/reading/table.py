"""What each format's reader is told, and what it gives back."""

from dataclasses import dataclass

import pandas as pd

MOST_ROWS = 20_000_000


@dataclass(frozen=True)
class Layout:
    """What a user can say about a file, where it cannot be worked out."""

    encoding: str | None = None
    sep: str | None = None
    header_row: int | None = None
    sheet: str | None = None


@dataclass(frozen=True)
class Table:
    rows: pd.DataFrame  # the wanted columns that were found, indexed by the file's row numbers
    header: list[str]  # all the file's column names
    how: str  # how the file was read, in words


def limit_rows(count: int) -> None:
    if count > MOST_ROWS:
        raise ValueError(f"The file has over {MOST_ROWS:,} rows. Take a sample of its patients.")
