"""What the user asked for, and the audit that answers it."""

from dataclasses import dataclass
from pathlib import Path

import pandas as pd

import clinfair
from clinfair.auditing.predictions import column
from clinfair_tools.reading import Layout, key, read_table, select, tidy
from clinfair_tools.report import values

CRITERIA = {
    "equalised odds": ["tpr", "fpr"],
    "equal opportunity": ["tpr"],
    "predictive parity": ["ppv", "npv"],
    "demographic parity": ["flag_rate"],
    "calibration": ["calibration_gap"],
    **{key(name): [name] for name in ["tpr", "fnr", "fpr", "ppv", "npv", "flag_rate", "auc"]},
}
ADVICE = {
    "outcome": "Recode the column as 1 and 0, or keep two values and name one with --event",
    "flag": "Recode the column as 1 and 0. If these are scores, use --score and --threshold",
}
MOST_ATTRIBUTES = 8
MOST_INTERSECTIONS = 400


@dataclass(frozen=True)
class Plan:
    """The columns and choices of one report. See :func:`~clinfair_tools.report.write_report`."""

    outcome: str
    groups: list[str]
    score: str | None
    threshold: float | str | None
    flag: str | None
    patient: str | None
    event: str | None
    reference: dict[str, str]
    primary: str
    drop_missing: bool
    decimal: str | None

    def __post_init__(self) -> None:
        if self.criterion not in CRITERIA:
            known = ", ".join(name.replace(" ", "-") for name in CRITERIA)
            raise ValueError(f"--primary {self.primary!r} is not one of: {known}.")
        if not 1 <= len(self.groups) <= MOST_ATTRIBUTES:
            raise ValueError(f"Give --group from 1 to {MOST_ATTRIBUTES} times, with a column each.")
        if (self.flag is None) == (self.threshold is None) or not (self.flag or self.score):
            raise ValueError("Say who is flagged: give --score with --threshold, or else --flag.")
        if self.score is None and self.criterion in ("calibration", "auc"):
            raise ValueError(f"--primary {self.primary} needs --score.")
        if self.decimal not in (None, ".", ","):
            raise ValueError("--decimal must be a point or a comma.")
        names = [key(name) for _, name in self.columns]
        if twice := [name for name in names if names.count(name) > 1]:
            raise ValueError(f"Column {twice[0]!r} is given twice. Each option needs its own.")

    @property
    def criterion(self) -> str:
        return key(self.primary).replace("equalized", "equalised")

    @property
    def columns(self) -> list[tuple[str, str]]:
        roles = [(role, getattr(self, role)) for role in ["outcome", "score", "flag", "patient"]]
        return [pair for pair in roles if pair[1] is not None] + [("group", g) for g in self.groups]


@dataclass(frozen=True)
class Findings:
    result: clinfair.Audit
    threshold: float | None
    patients: int
    source: str
    merged: dict[str, list[str]]  # for each attribute, the groups that had several spellings


def carry_out(source: Path | pd.DataFrame, plan: Plan, layout: Layout) -> Findings:
    table, described = _read(source, plan, layout)
    merged = {}
    for role, name in plan.columns:
        if role == "group":
            table[name], merged[name] = values.groups(table[name])
            continue
        if role == "score":
            table[name] = values.numbers(table[name], plan.decimal)
        elif role == "patient":
            table[name] = values.text(table[name])
        else:
            event = plan.event if role == "outcome" else None
            table[name] = values.yes_no(table[name], event, ADVICE[role])
        if (blank := table[name].isna()).any() and not plan.drop_missing:
            raise ValueError(
                f"Column {name!r} has no value in {blank.sum():,} of {len(blank):,} rows, first in "
                f"row {blank.idxmax()}. Fill them in, or give --drop-missing to leave them out."
            )
    crossed = plan.groups[:2]
    if len(crossed) == 2 and table.groupby(crossed).ngroups > MOST_INTERSECTIONS:
        raise ValueError(
            f"The first two --group columns cross into over {MOST_INTERSECTIONS} groups. "
            "Merge some groups, or put other columns first."
        )
    threshold = _threshold(plan, table)
    if plan.criterion == "calibration" and not table[plan.score].dropna().between(0, 1).all():
        raise ValueError("--primary calibration needs scores from 0 to 1, or with a % sign.")
    result = clinfair.audit(
        table,
        outcome=plan.outcome,
        score=plan.score,
        threshold=threshold,
        flag=plan.flag,
        groups=plan.groups,
        intersections=[crossed] if len(crossed) == 2 else False,
        patient=plan.patient,
        event=plan.event,
        reference=_references(plan, table),
        drop_missing=plan.drop_missing,
    )
    kept = table.dropna()
    patients = kept[plan.patient].nunique() if plan.patient else len(kept)
    return Findings(result, threshold, patients, described, merged)


def _read(source: Path | pd.DataFrame, plan: Plan, layout: Layout) -> tuple[pd.DataFrame, str]:
    wanted = [name for _, name in plan.columns]
    if isinstance(source, pd.DataFrame):
        table, described = select(source, wanted), "a table in Python"
    else:
        table = read_table(source, wanted, layout)
        described = f"{source.name}, read as {table.how}"
    for role, name in plan.columns:
        if name not in table.rows:
            column(pd.DataFrame(columns=table.header), name, role)  # names the nearest column
    if table.rows.empty:
        raise ValueError("There are no rows below the header.")
    return table.rows, described


def _threshold(plan: Plan, table: pd.DataFrame) -> float | None:
    """Read the threshold, and refuse one that seems to be on another scale than the scores."""
    if plan.threshold is None:
        return None
    typed, scores = str(plan.threshold).strip(), table[plan.score]
    low, high = scores.min(), scores.max()
    # Scores above 1 are not proportions, so there 20% can only mean 20.
    number = typed.removesuffix("%") if high > 1 else typed
    try:
        threshold = float(values.numbers(pd.Series([number]), plan.decimal).iloc[0])
    except ValueError as error:
        raise ValueError(f"--threshold {typed!r} must be like 0.2 or 20%.") from error
    scale = f"The scores run from {low:g} to {high:g}, so --threshold {typed}"
    if low >= 0 and high > 10 and 0 < threshold < 1 and not typed.endswith("%"):
        raise ValueError(
            f"{scale} may not be on their scale. Write {100 * threshold:g}% or {typed}%."
        )
    if pd.notna(low) and not low < threshold <= high:
        raise ValueError(f"{scale} flags nobody or everybody. Give it on the scores' scale.")
    return threshold


def _references(plan: Plan, table: pd.DataFrame) -> dict[str, object]:
    """Match the reference's column and group as loosely as the file's own were matched."""
    chosen: dict[str, object] = {}
    for name, group in plan.reference.items():
        attribute = next((own for own in plan.groups if key(own) == key(name)), None)
        if attribute is None:
            raise ValueError(f"--reference names {name!r}, which is not a --group column.")
        labels = {own.casefold(): own for own in table[attribute].cat.categories}
        chosen[attribute] = labels.get(tidy(group).casefold(), group)
    return chosen
