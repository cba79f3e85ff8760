"""Lay out the exploratory part of the report, one attribute at a time."""

from collections.abc import Callable
from dataclasses import dataclass

import pandas as pd

from clinfair.auditing import readable
from clinfair.auditing.release import Release
from clinfair_tools.report import figures

RATES = [["tpr", "fpr", "ppv", "npv"], ["prevalence", "flag_rate", "auc", "calibration_gap"]]
GAPS = ["tpr", "fpr", "ppv", "flag_rate"]
MOST_CURVES = 8


@dataclass(frozen=True)
class Section:
    attribute: str
    rates: list[pd.DataFrame]
    gaps: pd.DataFrame
    picture: str | None
    curves: str | None
    thresholds: pd.DataFrame


def section(
    release: Release, gaps: pd.DataFrame, attribute: str, drawn: list[str], crossed: bool
) -> Section:
    rows = release.rates[release.rates.attribute == attribute]
    overall = release.rates.drop_duplicates("metric").set_index("metric").estimate
    tables = [_table(rows[rows.metric.isin(metrics)], metrics, _rate) for metrics in RATES]
    compared = gaps[(gaps.attribute == attribute) & gaps.metric.isin(GAPS)]
    against = f"Against {compared.reference.iloc[0]}" if len(compared) else ""
    return Section(
        attribute,
        tables,
        _table(compared, GAPS, _gap).rename_axis(against),
        figures.rates(rows, drawn, overall) if len(compared) else None,
        None if crossed else _curves(release, attribute, rows),
        pd.DataFrame() if crossed else _thresholds(release, attribute),
    )


def _table(
    rows: pd.DataFrame, metrics: list[str], write: Callable[[pd.Series], str]
) -> pd.DataFrame:
    cells = {(row.group, row.metric): write(row) for _, row in rows.iterrows()}
    present = [metric for metric in metrics if metric in set(rows.metric)]
    columns = {readable.NAMES[m]: {g: cells[g, m] for g in rows.group.unique()} for m in present}
    return pd.DataFrame(columns).rename_axis("Group")


def _rate(row: pd.Series) -> str:
    if row.hidden:
        return "hidden"
    counted = row.metric in readable.COUNTED and pd.notna(row.estimate)
    return (
        readable.rate(row).replace(" (", "\n(")
        + f"\n{row.numerator:,.0f} of {row.denominator:,.0f}" * counted
    )


def _gap(row: pd.Series) -> str:
    limits = ["difference", "difference_low", "difference_high"]
    size = "hidden" if row.hidden else readable.with_interval(row, limits, "+z.1f", 100)
    return size.replace(" (", "\n(") + f"\n{row.verdict}"


def _curves(release: Release, attribute: str, rows: pd.DataFrame) -> str | None:
    roc = release.at_thresholds(attribute, release.round_thresholds(40))
    if roc.empty:
        return None
    sizes = rows[rows.metric == "prevalence"].set_index("group").denominator.dropna()
    largest = [group for group in sizes.index if group in sizes.nlargest(MOST_CURVES).index]
    has_risks = rows.query("metric == 'mean_risk'").estimate.notna().any()
    calibration = release.calibration(attribute) if has_risks else pd.DataFrame()
    return figures.curves(roc, calibration, largest)


def _thresholds(release: Release, attribute: str) -> pd.DataFrame:
    rates = release.at_thresholds(attribute, release.round_thresholds(4))
    if rates.empty:
        return rates
    text = rates.map(lambda rate: "hidden" if pd.isna(rate) else f"{rate:.{int(rate < 0.1)}%}")
    table = ("TPR " + text.tpr + "\nFPR " + text.fpr).unstack(sort=False)
    return table.rename(columns="At {:g}".format).rename_axis("Group")
