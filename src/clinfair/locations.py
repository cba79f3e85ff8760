"""Where the data files are."""

from pathlib import Path

PACKAGE = Path(__file__).parent
# A wheel carries the data inside the package; a checkout keeps it beside src/.
DATA = PACKAGE / "data" if (PACKAGE / "data").is_dir() else PACKAGE.parents[1] / "data"
