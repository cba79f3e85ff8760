"""Draw results in the book's one style. Each function takes an optional Axes, and returns it."""

from clinfair.plots.audits import calibration, gaps, rates, roc
from clinfair.plots.people import crowd
from clinfair.plots.style import GREY, INK, colours, percent, use_style

__all__ = [
    "GREY",
    "INK",
    "calibration",
    "colours",
    "crowd",
    "gaps",
    "percent",
    "rates",
    "roc",
    "use_style",
]
