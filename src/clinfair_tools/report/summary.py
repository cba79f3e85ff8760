"""Say in words what the declared criterion shows."""

from math import ceil, floor, log10

import numpy as np
import pandas as pd

from clinfair.auditing.readable import NAMES
from clinfair.auditing.release import Release

# For each metric: among whom, what happens to them, and whether that is one minus the metric.
PHRASES = {
    "tpr": ("{} with the event", "are missed", True),
    "fnr": ("{} with the event", "are missed", False),
    "fpr": ("{} without the event", "are wrongly flagged", False),
    "ppv": ("flagged {}", "have no event", True),
    "npv": ("unflagged {}", "have the event", True),
    "flag_rate": ("{}", "are flagged", False),
    "calibration_gap": (
        "{}",
        "events are predicted beyond those that happen (a minus means too few)",
        False,
    ),
    "auc": ("pairs of {}, one with the event and one without", "are ranked wrongly", True),
}


def established(gaps: pd.DataFrame, release: Release, unit: str) -> list[dict[str, object]]:
    """Give a heading for each metric and attribute with gaps, and a line for each gap."""
    rates = release.rates.set_index(["attribute", "metric", "group"]).estimate.sort_index()
    blocks: list[dict[str, object]] = []
    found = gaps[gaps.verdict == "differs"]
    for (attribute, metric, reference), rows in found.groupby(
        ["attribute", "metric", "reference"], sort=False
    ):
        among, happens, reverse = PHRASES[metric]
        own = 1000 * (1 - rates[attribute, metric] if reverse else rates[attribute, metric])
        lines = [
            _line(row, own, reverse)
            for row in rows.sort_values("difference", ascending=reverse).itertuples()
        ]
        blocks.append(
            {
                "attribute": attribute,
                "question": f"Of every 1,000 {among.format(unit)}, how many {happens}?",
                "reference": (reference, _people(own[reference])),
                "lines": lines,
            }
        )
    return blocks


def _line(gap: tuple, per_thousand: pd.Series, reverse: bool) -> tuple[str, str, str]:
    row = gap._asdict()  # type: ignore[attr-defined]
    direction = "more" if row["higher"] != reverse else "fewer"
    if row["hidden"]:
        return row["group"], _people(per_thousand[row["group"]]), f"{direction} (size hidden)"
    middle, *ends = (abs(1000 * row[f"difference{end}"]) for end in ["", "_low", "_high"])
    size = f"{_people(middle)} {direction} ({_people(min(ends))} to {_people(max(ends))})"
    return row["group"], _people(per_thousand[row["group"]]), size


def _people(count: float) -> str:
    return "hidden" if pd.isna(count) else f"{count:z,.{int(abs(count) < 10)}f}".replace("-", "−")


def undecided(gaps: pd.DataFrame, release: Release) -> pd.DataFrame:
    """List the groups that are undecided on some rate, with the further rows that each needs."""
    needed = {metric: release.rows_needed(metric) for metric in gaps.metric.unique()}
    lines = []
    open_gaps = gaps[gaps.verdict == "undecided"]
    for (attribute, group), rows in open_gaps.groupby(["attribute", "group"], sort=False):
        described, size = release.size(attribute, group)
        metrics = rows.metric.tolist()
        lacking = np.max([needed[metric] for metric in metrics]) - size
        lines.append(
            (
                f"{group} ({attribute})",
                ", ".join(NAMES[metric] for metric in metrics),
                described,
                _more(lacking, size > 0),
            )
        )
    return pd.DataFrame(lines, columns=["Group", "Undecided on", "Rows", "More rows needed"])


def _more(rows: float, size_is_shown: bool) -> str:
    if pd.isna(rows):
        return "cannot be told from so few"
    if rows <= 0:
        return "enough for its own rate, but the comparison is still open"
    step = max(10, 10 ** (floor(log10(rows)) - 1))
    return f"{'about' if size_is_shown else 'up to about'} {step * ceil(rows / step):,}"


def who(release: Release, attributes: list[str]) -> dict[str, str]:
    """Give each attribute's groups with their sizes."""
    return {
        attribute: "; ".join(
            f"{group} ({release.size(attribute, group)[0]})"
            for group in release.groups.loc[attribute].index
        )
        for attribute in attributes
    }


def similar(gaps: pd.DataFrame) -> list[str]:
    """Name the groups that are surely within the margin on every declared metric."""
    alike = (
        gaps.assign(alike=gaps.verdict == "similar")
        .groupby(["attribute", "group"], sort=False)
        .alike.all()
    )
    return [f"{group} ({attribute})" for attribute, group in alike.index[alike]]
