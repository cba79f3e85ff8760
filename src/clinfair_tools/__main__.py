"""Let `python -m clinfair_tools` stand for `clinfair`, where that is not on the PATH."""

from clinfair_tools.cli import app

app(prog_name="clinfair")
