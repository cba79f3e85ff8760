"""Draw results in the book's one style. Each function takes an optional Axes, and returns it."""

from clinfair.plots.audits import beside_published, calibration, gaps, mark_published, rates, roc
from clinfair.plots.people import crowd
from clinfair.plots.style import GREY, INK, colours, percent, short, use_style

__all__ = [
    "GREY",
    "INK",
    "beside_published",
    "calibration",
    "colours",
    "crowd",
    "gaps",
    "mark_published",
    "percent",
    "rates",
    "roc",
    "short",
    "use_style",
]
