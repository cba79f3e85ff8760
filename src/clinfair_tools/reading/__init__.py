"""Read named columns from a table as people save it: CSV, TSV, Excel or Parquet.

The column names that the caller wants show where the header is, below any title. Text is kept as
text, so an identifier keeps its zeros and a group called NA stays a group.
"""

from clinfair_tools.reading.formats import read_table, select
from clinfair_tools.reading.headers import key, tidy
from clinfair_tools.reading.table import Layout

__all__ = ["Layout", "key", "read_table", "select", "tidy"]
