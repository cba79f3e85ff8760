"""Draw the report's figures, from released numbers only, as pictures that the page can hold."""

import base64
import io
import warnings
from itertools import cycle

import matplotlib
import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clinfair.auditing.readable import NAMES, PERCENTAGES
from clinfair.plots.style import DASHES, GREY, MARKERS, colours, percent

# The browser sets the text, so any script shows, and a $ is not a formula.
STYLE = {
    "svg.fonttype": "none",
    "text.parse_math": False,
    "svg.hashsalt": "report",
    "font.size": 11,
    "axes.spines.top": False,
    "axes.spines.right": False,
}


@matplotlib.rc_context(STYLE)  # type: ignore[arg-type]
def rates(rows: pd.DataFrame, metrics: list[str], overall: pd.Series) -> str | None:
    """Draw each group's rates with their intervals, against the whole table's."""
    shown = rows[rows.metric.isin(metrics)].dropna(subset="estimate")
    groups = colours(shown.group.unique())
    if not groups:
        return None
    figure = Figure(figsize=(7, 0.9 + 0.3 * len(groups)), layout="constrained")
    panels = figure.subplots(1, len(metrics), sharey=True, squeeze=False)[0]
    for ax, metric in zip(panels, metrics, strict=True):
        own = shown[shown.metric == metric]
        places, shades = own.group.map(list(groups).index), own.group.map(groups).tolist()
        ax.hlines(places, own.low, own.high, colors=shades)
        ax.scatter(own.estimate, places, c=shades, zorder=3)
        ax.axvline(overall[metric], color=GREY, linestyle=":")
        ax.set_xlabel(NAMES[metric])
        ax.locator_params(axis="x", nbins=4)
        if metric in PERCENTAGES:
            percent(ax.xaxis)
    panels[0].set_yticks(range(len(groups)), list(map(_brief, groups)))
    panels[0].set_ylim(len(groups) - 0.5, -0.5)
    return _picture(figure)


@matplotlib.rc_context(STYLE)  # type: ignore[arg-type]
def curves(roc: pd.DataFrame, calibration: pd.DataFrame, groups: list[str]) -> str:
    """Draw the groups' ROC curves, and their calibration curves if there are any."""
    figure = Figure(figsize=(7, 3.9 + 0.2 * len(groups) / 3), layout="constrained")
    panels = figure.subplots(1, 2 - calibration.empty, squeeze=False)[0]
    lines = []
    for (group, colour), marker, dash in zip(
        colours(groups).items(), cycle(MARKERS), cycle(DASHES)
    ):
        points = roc.loc[group].dropna()
        lines += panels[0].plot([1, *points.fpr, 0], [1, *points.tpr, 0], dash, color=colour)
        if not calibration.empty:
            bins = calibration[calibration.group == group]
            panels[1].vlines(bins.mean_risk, bins.low, bins.high, color=colour, alpha=0.4)
            panels[1].plot(bins.mean_risk, bins.observed, dash, marker=marker, color=colour, ms=4)
    _square(panels[0], "False positive rate", "True positive rate", 1)
    if not calibration.empty:
        top = min(1, 1.05 * calibration[["mean_risk", "high"]].max(axis=None))
        _square(panels[1], "Mean predicted risk", "Observed rate", top)
    figure.legend(
        lines, list(map(_brief, groups)), loc="outside lower center", ncols=3, frameon=False
    )
    return _picture(figure)


def _square(ax: Axes, across: str, up: str, top: float) -> None:
    ax.plot([0, 1], [0, 1], color=GREY, linestyle=":", linewidth=1)
    ax.set(xlabel=across, ylabel=up, xlim=(0, top), ylim=(0, top), box_aspect=1)
    ax.locator_params(nbins=5)
    percent(ax.xaxis, ax.yaxis)


def _brief(label: str) -> str:
    printable = "".join(filter(str.isprintable, label))
    return printable if len(printable) <= 30 else f"{printable[:18]}…{printable[-11:]}"


def _picture(figure: Figure) -> str:
    drawing = io.BytesIO()
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently does not support")
        figure.savefig(drawing, format="svg", metadata={"Date": None, "Creator": None})
    return "data:image/svg+xml;base64," + base64.b64encode(drawing.getvalue()).decode()
