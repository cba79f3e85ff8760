"""Write an audit's numbers out for people to read."""

import numpy as np
import pandas as pd

NAMES = {
    "prevalence": "Base rate",
    "flag_rate": "Flag rate",
    "tpr": "TPR",
    "fnr": "FNR",
    "fpr": "FPR",
    "ppv": "PPV",
    "npv": "NPV",
    "f1": "F1",
    "auc": "AUC",
    "mean_risk": "Mean risk",
    "calibration_gap": "Calibration gap",
    "ece": "ECE",
    "ece_chance": "ECE by chance",
}
COUNTED = {"prevalence", "flag_rate", "tpr", "fnr", "fpr", "ppv", "npv"}
PERCENTAGES = COUNTED | {"mean_risk", "calibration_gap"}


def with_interval(estimate: float, low: float, high: float, style: str, unit: str = "") -> str:
    if np.isnan(estimate):
        return "undefined"
    limits = "" if np.isnan(low) else f" ({low:{style}} to {high:{style}})"
    return f"{estimate:{style}}{unit}{limits}".replace("-", "−").replace("inf", "∞")


def _rate(row: pd.Series) -> str:
    values = row[["estimate", "low", "high"]].to_numpy(dtype=float)
    if row.metric in PERCENTAGES:
        estimate, low, high = 100 * values
        style, unit = ("+z.1f", " points") if row.metric == "calibration_gap" else (".1f", "%")
        return with_interval(estimate, low, high, style, unit)
    estimate, low, high = values
    return with_interval(estimate, low, high, ".3f")


def rates(selections: list[pd.DataFrame]) -> pd.DataFrame:
    """Give each metric a column. A lone proportion has room for its count too."""
    columns = {NAMES[rows.metric.iloc[0]]: rows.apply(_rate, axis=1) for rows in selections}
    first = selections[0]
    if len(selections) == 1 and first.metric.iloc[0] in COUNTED:
        counts = [f"{row.numerator:,.0f} of {row.denominator:,.0f}" for row in first.itertuples()]
        columns = {"Count": pd.Series(counts, first.index)} | columns
    return pd.DataFrame(columns).rename_axis(index=None, columns=first.attribute.iloc[0])


def gaps(selections: list[pd.DataFrame]) -> pd.DataFrame:
    """Give each metric and group a row."""
    rows = pd.concat(selections)
    lines = {}
    for group, row in rows.iterrows():
        scale, style, unit = (
            (100, "+z.1f", " points") if row.metric in PERCENTAGES else (1, "+z.3f", "")
        )
        gap, low, high = scale * row[["difference", "difference_low", "difference_high"]]
        name = f"{NAMES[row.metric]}, {group}" if len(selections) > 1 else group
        lines[name] = {
            "Difference": with_interval(gap, low, high, style, unit),
            "Ratio": with_interval(row.ratio, row.ratio_low, row.ratio_high, ".2f"),
            "Verdict": row.verdict,
        }
    against = f"against {rows.reference.iloc[0]}" if len(rows) else None
    return pd.DataFrame.from_dict(lines, orient="index").rename_axis(columns=against)


def summary(all_rates: pd.DataFrame, all_gaps: pd.DataFrame) -> pd.DataFrame:
    """Give each group a row: its size, and the rates behind the three main criteria."""
    differs = all_gaps[all_gaps.verdict == "differs"]
    starred = set(zip(differs.attribute, differs.group, differs.metric, strict=True))
    references = set(zip(all_gaps.attribute, all_gaps.reference, strict=True))
    lines: dict[tuple[str, str], dict[str, str]] = {}
    shown = all_rates[all_rates.metric.isin(["flag_rate", "tpr", "fpr", "ppv"])]
    for _, row in shown.iterrows():
        group = row.group + " (ref.)" * ((row.attribute, row.group) in references)
        line = lines.setdefault((row.attribute, group), {"Rows": f"{row.denominator:,.0f}"})
        line[NAMES[row.metric]] = _rate(row) + "*" * (
            (row.attribute, row.group, row.metric) in starred
        )
    return pd.DataFrame(list(lines.values()), pd.MultiIndex.from_tuples(lines))
