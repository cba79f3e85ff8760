"""Read named columns from a table as people save it: CSV, TSV, Excel or Parquet.

The column names that the caller wants show where the header is, below any title. Text is kept as
text, so an identifier keeps its zeros and a group called NA stays a group.
"""

import codecs
import io
import re
import unicodedata
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import charset_normalizer
import clevercsv
import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.csv
import pyarrow.parquet
import python_calamine

MOST_BYTES = 2 * 2**30
MOST_WORKBOOK_BYTES = 200 * 2**20  # a workbook is compressed, and is read whole
MOST_ROWS = 20_000_000
MOST_TITLE_ROWS = 50
WORKBOOKS = {".xlsx", ".xlsm", ".xlsb", ".xls", ".ods"}
# Short samples of other single-byte encodings cannot be told from Western European ones.
ENCODINGS = ["utf_8", "utf_16", "utf_32", "cp1252"]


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


def tidy(text: object) -> str:
    """Drop the differences that nobody sees: stray spaces, and two ways to store an accent."""
    visible = re.sub("[\0\ufeff\u200b]", "", str(text))
    return " ".join(unicodedata.normalize("NFC", visible).split())


def key(name: object) -> str:
    """Make 'Risk Score' and 'risk_score' the same column name."""
    return tidy(re.sub("[_-]", " ", str(name))).casefold()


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
        return (_workbook if suffix in WORKBOOKS else _text)(path, wanted, layout)
    except (pa.ArrowException, python_calamine.CalamineError, clevercsv.Error) as error:
        raise ValueError(
            f"{path.name} is damaged, or is not the kind of file that its name says: {error}"
        ) from error


def select(frame: pd.DataFrame, wanted: Sequence[str]) -> Table:
    """Take the wanted columns from a table in memory, matching their names as in a file."""
    header = [str(name) for name in frame.columns]
    places = _places(header, wanted)
    rows = frame.iloc[:, list(places.values())].set_axis(list(places), axis=1)
    return Table(rows.set_axis(range(1, len(rows) + 1)), header, "a DataFrame")


def _parquet(path: Path, wanted: Sequence[str]) -> Table:
    with pyarrow.parquet.ParquetFile(path) as file:
        _limit_rows(file.metadata.num_rows)
        header = file.schema_arrow.names
        names = {name: header[place] for name, place in _places(header, wanted).items()}
        table = file.read(list(set(names.values())))
    rows = pd.DataFrame({name: table[own].to_pandas() for name, own in names.items()})
    return Table(rows.set_axis(rows.index + 1), header, "Parquet")


def _workbook(path: Path, wanted: Sequence[str], layout: Layout) -> Table:
    with python_calamine.CalamineWorkbook.from_path(path) as book:
        if layout.sheet is not None and layout.sheet not in book.sheet_names:
            raise ValueError(f"There is no sheet {layout.sheet!r}. Use one of {book.sheet_names}.")
        sheets = {
            name: _cells(book.get_sheet_by_name(name, load_merged_cells=True))
            for name in ([layout.sheet] if layout.sheet else book.sheet_names)
        }
    tops = {
        name: ["\t".join(map(str, row)) for row in rows[:MOST_TITLE_ROWS]]
        for name, rows in sheets.items()
    }
    fit = {name: max(_mentions(top, wanted), default=-1) for name, top in tops.items()}
    best = [name for name in fit if fit[name] == max(fit.values())]
    if len(best) > 1 and fit[best[0]] > 0:
        raise ValueError(f"Sheets {best} all have these columns. Choose one with --sheet.")
    cells = sheets[best[0]]
    start = _header_row(tops[best[0]], wanted, layout)
    header = [tidy(name) for name in cells[start - 1]] if start <= len(cells) else []
    filled = {
        n: row for n, row in enumerate(cells[start:], start + 1) if tidy("".join(map(str, row)))
    }
    columns = {
        name: [str(row[place]) if row[place] != "" else "" for row in filled.values()]
        for name, place in _places(header, wanted).items()
    }
    # A workbook stores the whole number 7 as 7.0.
    rows = pd.DataFrame(columns, index=list(filled), dtype="str").replace(
        r"^(-?\d+)\.0$", r"\1", regex=True
    )
    return Table(rows, header, f"sheet {best[0]}, with the header in row {start}")


def _cells(sheet: python_calamine.CalamineSheet) -> list[list]:
    """List a sheet's rows. A cell that is merged downwards belongs to each row that it covers."""
    rows = sheet.to_python(skip_empty_area=False)
    for (top, left), (bottom, _) in sheet.merged_cell_ranges or []:
        for row in rows[top + 1 : bottom + 1]:
            row[left : left + 1] = rows[top][left : left + 1]
    return rows


def _text(path: Path, wanted: Sequence[str], layout: Layout) -> Table:
    text, encoding = _decode(path, layout.encoding)
    _limit_rows(max(text.count("\n"), text.count("\r")) - MOST_TITLE_ROWS)
    lines = list(islice(io.StringIO(text[: 2**22], newline=""), 4 * MOST_TITLE_ROWS))
    start = _header_row(lines[:MOST_TITLE_ROWS], wanted, layout)
    sep = {"tab": "\t", r"\t": "\t"}.get(layout.sep or "", layout.sep) or _sniff(lines[start - 1 :])
    if len(sep.encode()) != 1:
        raise ValueError(f"--sep {sep!r} must be one plain character, such as ';', or 'tab'.")
    header = [tidy(name) for name in next(clevercsv.reader(lines[start - 1 :], delimiter=sep), [])]
    body = text[sum(map(len, lines[: start - 1])) :].encode()
    del text
    places = _places(header, wanted)
    rows = _parse(body, sep, len(header), places, start) if places else pd.DataFrame()
    how = f"{encoding} text, split at {sep!r}, with the header in row {start}"
    return Table(rows, header, how)


def _decode(path: Path, encoding: str | None) -> tuple[str, str]:
    content = path.read_bytes()
    if encoding is None:
        guess = charset_normalizer.from_bytes(content, cp_isolation=ENCODINGS, threshold=1).best()
        encoding = guess.encoding if guess else "utf_8"
    try:
        return content.decode(encoding), codecs.lookup(encoding).name
    except (LookupError, UnicodeError) as error:
        raise ValueError(
            f"{path.name} cannot be read as text ({error}). If it is text, give its --encoding, "
            "such as cp1250. Otherwise save it as CSV, Excel or Parquet, with that ending."
        ) from error


def _sniff(lines: list[str]) -> str:
    # Only a separator that the header has can be the file's. One column has none.
    present = [sep for sep in ",;\t|" if lines and sep in lines[0]]
    if len(present) < 2:
        return present[0] if present else ","
    dialect = clevercsv.Detector().detect("".join(lines), delimiters=present)
    if dialect is None or not dialect.delimiter:
        raise ValueError("It is not clear what separates the columns. Say so with --sep.")
    return str(dialect.delimiter)


def _parse(body: bytes, sep: str, width: int, places: dict[str, int], start: int) -> pd.DataFrame:
    """Read every cell as text, a block at a time, and keep the wanted columns."""
    names = [str(place) for place in range(width)]
    skipped: list[pyarrow.csv.InvalidRow] = []
    ragged: list[pyarrow.csv.InvalidRow] = []

    def on_ragged(row: pyarrow.csv.InvalidRow) -> str:
        blank = not row.text.replace(sep, "").strip(' \t"\x1a\xa0')
        (skipped if blank else ragged).append(row)
        return "skip" if blank else "error"

    try:
        blocks = pyarrow.csv.open_csv(
            pa.BufferReader(body),
            pyarrow.csv.ReadOptions(column_names=names, use_threads=False, block_size=2**24),
            pyarrow.csv.ParseOptions(
                delimiter=sep,
                newlines_in_values=True,
                ignore_empty_lines=False,
                invalid_row_handler=on_ragged,
            ),
            pyarrow.csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string())),
        )
        parts = [_with_blanks_marked(block, places) for block in blocks]
    except pa.ArrowInvalid as error:
        if not ragged:
            raise
        raise ValueError(
            f"Row {ragged[0].number + start - 1:,} has {ragged[0].actual_columns} cells, and the "
            f"header in row {start} has {width}. Look there for a note, or a {sep!r} inside a "
            "value. If the table was misread, give --sep or --header-row."
        ) from error
    rows = pa.Table.from_batches(parts).to_pandas()
    numbers = np.delete(np.arange(len(rows) + len(skipped)), [row.number - 1 for row in skipped])
    rows = rows.set_axis(numbers + start).iloc[1:]
    return rows[rows.pop("") != ""]


def _with_blanks_marked(block: pa.RecordBatch, places: dict[str, int]) -> pa.RecordBatch:
    """Keep the wanted columns, and one with no name that is empty only in a blank row."""
    first_letter = pc.utf8_slice_codeunits(
        pc.utf8_trim_whitespace(pc.binary_join_element_wise(*block.columns, "")), 0, 1
    )
    return pa.record_batch(
        {name: block[place] for name, place in places.items()} | {"": first_letter}
    )


def _header_row(lines: Sequence[str], wanted: Sequence[str], layout: Layout) -> int:
    """Find the first row that names the most wanted columns, counting from 1."""
    if not any(map(tidy, lines)):
        raise ValueError("The file is empty.")
    if layout.header_row is not None:
        if not 1 <= layout.header_row <= min(len(lines), MOST_TITLE_ROWS):
            raise ValueError(f"--header-row must be from 1 to {min(len(lines), MOST_TITLE_ROWS)}.")
        return layout.header_row
    mentions = _mentions(lines, wanted)
    return mentions.index(max(mentions)) + 1


def _mentions(lines: Iterable[str], wanted: Sequence[str]) -> list[int]:
    """Count the wanted names that stand alone in each line. A blank line comes last."""
    cell = r"(?:^|[,;|]) ?\"? ?{} ?\"? ?(?:$|[,;|])"
    patterns = [re.compile(cell.format(re.escape(key(name)))) for name in wanted]
    plain = [key(line.replace("\t", "|")) for line in lines]
    return [
        sum(bool(p.search(line)) for p in patterns) if line.strip(",;| ") else -1 for line in plain
    ]


def _places(header: Sequence[str], wanted: Sequence[str]) -> dict[str, int]:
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


def _limit_rows(count: int) -> None:
    if count > MOST_ROWS:
        raise ValueError(f"The file has over {MOST_ROWS:,} rows. Take a sample of its patients.")
