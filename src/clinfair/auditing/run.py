"""The steps of an audit, in order."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from scipy.special import ndtri

from clinfair.auditing import remarks, tables
from clinfair.auditing.calibration import Calibration, check_bins
from clinfair.auditing.clusters import Clusters
from clinfair.auditing.gaps import Standards, choose_reference, compare
from clinfair.auditing.metrics import Estimator, Metric
from clinfair.auditing.predictions import Predictions, column, examples, read_predictions
from clinfair.auditing.result import Audit
from clinfair.groups import ALL, Grouping, everybody, groupings


def audit(
    table: pd.DataFrame,
    *,
    outcome: str,
    groups: str | Sequence[str] = (),
    score: str | None = None,
    threshold: float | None = None,
    flag: str | None = None,
    patient: str | None = None,
    reference: Mapping[str, object] | None = None,
    intersections: bool | Sequence[Sequence[str]] = True,
    event: object = None,
    drop_missing: bool = False,
    margin: float = 0.8,
    auc_margin: float = 0.05,
    calibration_margin: float = 0.02,
    confidence: float = 0.95,
    bins: int = 10,
) -> Audit:
    """Measure a model's predictions in each group, and compare the groups.

    Args:
        table: One row for each prediction. It is not changed.
        outcome: The column that says what happened: 1/0, True/False or yes/no.
        groups: The attribute columns. Rows with no value form the group ``(missing)``.
        score: The column of scores, higher for higher risk. Calibration needs them in 0 to 1.
        threshold: A row is flagged when its score is at least this.
        flag: A yes/no column that says who was flagged, in place of ``threshold``.
        patient: The column that identifies a patient. Give it whenever one can have several rows.
        reference: The group to compare with, for any attribute; by default its largest recorded
            group. An intersection uses its largest group that agrees with these choices.
        intersections: ``True`` also audits all the attributes crossed, and ``False`` does not.
            A list such as ``[("race", "gender")]`` names the crossings.
        event: The outcome's value that counts as the event, for codings such as died/alive.
        drop_missing: Leave out and count rows with no outcome, score, flag or patient.
        margin: Rates are ``similar`` when their ratio, and their complements' ratio, is surely
            between this and its reciprocal.
        auc_margin: AUCs are ``similar`` when they surely differ by less than this.
        calibration_margin: The same, for ``calibration_gap``.
        confidence: The level of every interval and verdict.
        bins: The number of equal-width risk bins in the ECE.

    Raises:
        ValueError: For bad input, naming the column, an offending value and the fix.

    Example:
        >>> table = pd.DataFrame({"event": [1, 1, 0, 0], "risk": [0.9, 0.1, 0.4, 0.2]})
        >>> result = audit(table, outcome="event", score="risk", threshold=0.3)
        >>> result.estimates("all").loc["all", ["tpr", "fpr", "auc"]].tolist()
        [0.5, 0.5, 0.5]
    """
    standards = Standards(margin, auc_margin, calibration_margin, confidence)
    check_bins(bins)
    attributes = _attribute_columns(table, groups)
    divisions = groupings(attributes, intersections)
    reference = _check_reference(reference, divisions)
    data = read_predictions(
        table,
        outcome=outcome,
        score=score,
        threshold=threshold,
        flag=flag,
        patient=patient,
        event=event,
        drop_missing=drop_missing,
    )
    notes = [*remarks.on_dropping(divisions, len(table), data), *remarks.on_scale(data, threshold)]
    divisions = [everybody(len(data.rows)), *(each.take(data.rows) for each in divisions)]
    rates, gaps = _measure(data, divisions, reference, standards, bins)
    return Audit(
        rates=tables.stack(rates, tables.RATE_COLUMNS),
        gaps=tables.stack(gaps, tables.GAP_COLUMNS),
        dropped=len(table) - len(data.rows),
        notes=notes,
        confidence=confidence,
        margin=margin,
        auc_margin=auc_margin,
        calibration_margin=calibration_margin,
        _evidence=tables.stack(gaps, tables.EVIDENCE_COLUMNS),
        _data=data,
        _groupings={each.attribute: each for each in divisions},
    )


def _attribute_columns(table: pd.DataFrame, groups: str | Sequence[str]) -> pd.DataFrame:
    if not isinstance(table, pd.DataFrame):
        raise ValueError(
            f"table must be a pandas DataFrame, not a {type(table).__name__}. "
            "Put the outcome, the score and the groups in one, and pass their column names."
        )
    if len(table) == 0:
        raise ValueError("The table has no rows. Check the step that filtered or loaded it.")
    names = list(groups) if isinstance(groups, list | tuple | pd.Index) else [groups]
    for name in names:
        column(table, name, "groups")
    if ALL in names:
        raise ValueError(f"Column {ALL!r} has the name kept for the whole table. Rename it.")
    return table[list(dict.fromkeys(names))]


def _check_reference(reference: object, divisions: list[Grouping]) -> Mapping[str, object]:
    known = [each.attribute for each in divisions]
    if reference is None:
        return {}
    if not isinstance(reference, Mapping) or not set(reference) <= set(known):
        raise ValueError(
            f"reference={reference!r} must map audited attributes ({examples(known)}) to one of "
            "their groups, as in reference={'race': 'White'}."
        )
    return reference


def _measure(
    data: Predictions,
    divisions: list[Grouping],
    wanted: Mapping[str, object],
    standards: Standards,
    bins: int,
) -> tuple[list[tables.Block], list[tables.Block]]:
    """Work through the attributes, starting with the whole table, from which the rest borrow."""
    z = float(ndtri((1 + standards.confidence) / 2))
    rates, gaps = [], []
    whole_table: dict[str, Metric] = {}
    alike = None
    for grouping in divisions:
        reference = choose_reference(grouping, wanted)
        clusters = Clusters(grouping.codes, data.patient)
        metrics = Estimator(data, clusters, z, whole_table).metrics()
        whole_table = whole_table or metrics
        rows = metrics["prevalence"].denominator
        measured = {name: tables.metric_rows(metric) for name, metric in metrics.items()}
        if data.score is not None and data.has_risks:
            calibration = Calibration(data.score, data.outcome, clusters, bins)
            alike = calibration.correlation_within_patients() if alike is None else alike
            chance = calibration.ece_by_chance(alike, standards.confidence)
            measured |= tables.ece_rows(calibration.ece(), chance, rows)
        elif data.score is not None:
            measured |= tables.not_risks(data.score, rows)
        labels = np.array(grouping.labels, dtype=object)
        rates.append(tables.by_group(measured, labels, attribute=grouping.attribute))
        compared = {
            name: compare(name, metric, clusters, reference, z, standards)
            for name, metric in metrics.items()
        }
        others = np.delete(labels, reference)
        gaps.append(
            tables.by_group(
                compared, others, attribute=grouping.attribute, reference=labels[reference]
            )
        )
    return rates, gaps
