"""Notebooks -> papermill -> ledger -> Jupyter Book -> site."""

from clinfair_tools.publishing.build import build_book, build_mimic
from clinfair_tools.publishing.contents import BuildError

__all__ = ["BuildError", "build_book", "build_mimic"]
