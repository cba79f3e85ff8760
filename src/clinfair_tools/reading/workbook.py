"""Read Excel and OpenDocument workbooks, from the sheet that has the wanted columns."""

from collections.abc import Sequence
from pathlib import Path

import pandas as pd
import python_calamine

from clinfair_tools.reading.headers import MOST_TITLE_ROWS, find_columns, header_row, mentions, tidy
from clinfair_tools.reading.table import Layout, Table


def read(path: Path, wanted: Sequence[str], layout: Layout) -> Table:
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
    fit = {name: max(mentions(top, wanted), default=-1) for name, top in tops.items()}
    best = [name for name in fit if fit[name] == max(fit.values())]
    if len(best) > 1 and fit[best[0]] > 0:
        raise ValueError(f"Sheets {best} all have these columns. Choose one with --sheet.")
    cells = sheets[best[0]]
    start = header_row(tops[best[0]], wanted, layout)
    header = [tidy(name) for name in cells[start - 1]] if start <= len(cells) else []
    filled = {
        n: row for n, row in enumerate(cells[start:], start + 1) if tidy("".join(map(str, row)))
    }
    columns = {
        name: [str(row[place]) if row[place] != "" else "" for row in filled.values()]
        for name, place in find_columns(header, wanted).items()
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
