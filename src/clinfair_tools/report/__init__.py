"""Turn a file of predictions into one page that a committee can read and pass on."""

from clinfair_tools.report.writing import write_report

__all__ = ["write_report"]
