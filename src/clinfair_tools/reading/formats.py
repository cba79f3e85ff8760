"""Choose a reader by the file's ending. Parquet and DataFrames have no layout to work out."""

from collections.abc import Sequence
from pathlib import Path

import clevercsv
import pandas as pd
import pyarrow as pa
import pyarrow.parquet
import python_calamine

from clinfair_tools.reading import text, workbook
from clinfair_tools.reading.headers import find_columns
from clinfair_tools.reading.table import Layout, Table, limit_rows

MOST_BYTES = 2 * 2**30
MOST_WORKBOOK_BYTES = 200 * 2**20  # a workbook is compressed, and is read whole
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}


def read_table(path: Path, wanted: Sequence[str], layout: Layout) -> Table:
    """Read those of the wanted columns that the file has, without its blank rows."""
    if not path.is_file():
        raise ValueError(f"There is no file called {path}.")
    suffix = path.suffix.lower()
    limit = MOST_WORKBOOK_BYTES if suffix in WORKBOOKS else MOST_BYTES
    if path.stat().st_size > limit:
        raise ValueError(
            f"{path.name} is over {limit // 2**20:,} MiB. Save only the columns that you need, "
            "as CSV or Parquet."
        )
    try:
        if suffix in (".parquet", ".pq"):
            return _parquet(path, wanted)
        return (workbook.read if suffix in WORKBOOKS else text.read)(path, wanted, layout)
    except (pa.ArrowException, python_calamine.CalamineError, clevercsv.Error) as error:
        raise ValueError(
            f"{path.name} is damaged, or is not the kind of file that its name says: {error}"
        ) from error


def select(frame: pd.DataFrame, wanted: Sequence[str]) -> Table:
    """Take the wanted columns from a table in memory, matching their names as in a file."""
    header = [str(name) for name in frame.columns]
    places = find_columns(header, wanted)
    rows = frame.iloc[:, list(places.values())].set_axis(list(places), axis=1)
    return Table(rows.set_axis(range(1, len(rows) + 1)), header, "a DataFrame")


def _parquet(path: Path, wanted: Sequence[str]) -> Table:
    with pyarrow.parquet.ParquetFile(path) as file:
        limit_rows(file.metadata.num_rows)
        header = file.schema_arrow.names
        names = {name: header[place] for name, place in find_columns(header, wanted).items()}
        table = file.read(list(set(names.values())))
    rows = pd.DataFrame({name: table[own].to_pandas() for name, own in names.items()})
    return Table(rows.set_axis(rows.index + 1), header, "Parquet")
