"""Built site -> one long page -> Chromium -> PDF."""

from clinfair_tools.printing.printer import print_book

__all__ = ["print_book"]
