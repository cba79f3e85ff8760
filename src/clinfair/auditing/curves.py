"""ROC curves and calibration curves for each group."""

import numpy as np
import pandas as pd
from scipy.special import ndtri

from clinfair.auditing.calibration import risk_bins
from clinfair.auditing.clusters import Clusters
from clinfair.auditing.metrics import Estimator
from clinfair.auditing.predictions import Predictions
from clinfair.groups import CROSS, Grouping, by_column, cross, everybody


def roc(data: Predictions, grouping: Grouping) -> pd.DataFrame:
    from sklearn.metrics import roc_curve  # slow to import, and an audit does not need it

    if data.score is None:
        raise ValueError("An ROC curve needs scores. Pass score= to audit().")
    curves = []
    for code, group in enumerate(grouping.labels):
        outcome, score = data.outcome[grouping.codes == code], data.score[grouping.codes == code]
        fpr = tpr = threshold = np.array([np.nan])
        if outcome.any() and not outcome.all():
            fpr, tpr, threshold = roc_curve(outcome, score)
        curves.append(
            pd.DataFrame({"group": group, "threshold": threshold, "fpr": fpr, "tpr": tpr})
        )
    return pd.concat(curves, ignore_index=True)


def calibration(
    data: Predictions, grouping: Grouping, bins: int, confidence: float
) -> pd.DataFrame:
    if data.score is None or not data.has_risks:
        raise ValueError("A calibration curve needs scores from 0 to 1. Pass risks as score=.")
    cells = cross(grouping, by_column(pd.Series(risk_bins(data.score, bins), name="bin")))
    z = float(ndtri((1 + confidence) / 2))
    whole_table = Estimator(data, Clusters(everybody(len(data.rows)).codes, data.patient), z, {})
    found = Estimator(data, Clusters(cells.codes, data.patient), z, whole_table.metrics()).metrics()
    observed = found["prevalence"]
    return pd.DataFrame(
        {
            "group": [CROSS.join(level[:-1]) for level in cells.levels],
            "mean_risk": found["mean_risk"].interval.estimate,
            "observed": observed.interval.estimate,
            "low": observed.interval.low,
            "high": observed.interval.high,
            "events": observed.numerator.astype(int),
            "rows": observed.denominator.astype(int),
        }
    )
