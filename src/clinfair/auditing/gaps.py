"""Compare each group with a reference group, and give a verdict on the gap."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
from scipy.special import ndtr, rel_entr, stdtr

from clinfair.auditing import intervals
from clinfair.auditing.clusters import Clusters, divide
from clinfair.auditing.intervals import Interval
from clinfair.auditing.metrics import Metric, trust
from clinfair.auditing.predictions import examples
from clinfair.groups import MISSING, Grouping, label


@dataclass(frozen=True)
class Standards:
    """What counts as a gap too small to matter, and how sure a verdict must be."""

    margin: float
    auc_margin: float
    calibration_margin: float
    confidence: float

    def __post_init__(self) -> None:
        usual = {"margin": 0.8, "auc_margin": 0.05, "calibration_margin": 0.02, "confidence": 0.95}
        for name, example in usual.items():
            value = getattr(self, name)
            if not (isinstance(value, float | np.floating) and 0 < value < 1):
                raise ValueError(f"{name}={value!r} must lie between 0 and 1, such as {example}.")


def choose_reference(grouping: Grouping, wanted: Mapping[str, object]) -> int:
    """Pick the largest group that agrees with the caller's choices, preferring a recorded one."""
    labels, sizes = grouping.labels, np.bincount(grouping.codes)
    if grouping.attribute in wanted:
        name = label(wanted[grouping.attribute])
        if name not in labels:
            raise ValueError(
                f"Column {grouping.attribute!r} has no group {name!r} among the audited rows. "
                f"Choose a reference from {examples(labels, 20)}."
            )
        return labels.index(name)

    def preference(group: int) -> tuple[int, bool, int]:
        level = grouping.levels[group]
        pairs = zip(grouping.columns, level, strict=True)
        agreed = sum(name in wanted and label(wanted[name]) == value for name, value in pairs)
        return agreed, MISSING not in level, int(sizes[group])

    return max(range(len(labels)), key=preference)


def compare(
    name: str, metric: Metric, clusters: Clusters, reference: int, z: float, standards: Standards
) -> dict[str, np.ndarray]:
    """Compare one metric in every group but the reference."""
    ours, theirs = metric.interval, metric.interval.at(reference)
    evidence = np.minimum(metric.informative, metric.informative[reference])
    correlation = clusters.correlation_with(reference, metric.pull) * trust(evidence)
    gap = intervals.difference(ours, theirs, correlation)
    ratio = mirror = Interval(*np.full((3, clusters.groups), np.nan))
    if name == "calibration_gap":  # it can be negative, so it has no ratio
        similar = gap.within(-standards.calibration_margin, standards.calibration_margin)
    elif name == "auc":
        ratio = intervals.ratio(ours, theirs, correlation)
        similar = gap.within(-standards.auc_margin, standards.auc_margin)
    else:
        ratio = intervals.ratio(ours, theirs, correlation)
        mirror = intervals.ratio(ours.complement(), theirs.complement(), correlation)
        limits = standards.margin, 1 / standards.margin
        similar = ratio.within(*limits) & mirror.within(*limits)

    if metric.tested is None:
        # The wider arm keeps a lopsided interval from overstating the evidence.
        arm = np.maximum(gap.high - gap.estimate, gap.estimate - gap.low)
        score = z * divide(abs(gap.estimate), arm)
    else:
        score = _two_rate_score(*metric.tested, reference, correlation)
    # A mean of skewed scores has a poorly known variance, which Student's t allows for.
    tail = stdtr(evidence, -score) if name == "mean_risk" else ndtr(-score)
    others = np.arange(clusters.groups) != reference
    p_value = 2 * tail[others]
    survives = holm(p_value, 1 - standards.confidence)
    excludes_zero = ((gap.low > 0) | (gap.high < 0))[others]
    verdict = np.select(
        [similar[others], survives & excludes_zero], ["similar", "differs"], "undecided"
    )
    columns = {
        f"{kind}{end}": values[others]
        for kind, interval in {"difference": gap, "ratio": ratio, "complement": mirror}.items()
        for end, values in zip(["", "_low", "_high"], interval, strict=True)
    }
    return {**columns, "verdict": verdict, "p_value": p_value}


def _two_rate_score(
    rate: np.ndarray, size: np.ndarray, reference: int, correlation: np.ndarray
) -> np.ndarray:
    """Take the more cautious of Pearson's test and the likelihood-ratio test, as a z score.

    With few events Pearson's is too ready to call a rate high, and the other to call it low.
    """
    pooled = (rate * size + rate[reference] * size[reference]) / (size + size[reference])
    pooled = pooled.clip(1e-15, 1 - 1e-15)
    spread = 1 / size + 1 / size[reference]
    distance = (abs(rate - rate[reference]) - spread / 2).clip(min=0)  # Yates's correction
    pearson = distance**2 / (pooled * (1 - pooled) * spread)
    likelihood_ratio = 2 * sum(
        n * (rel_entr(p, pooled) + rel_entr(1 - p, 1 - pooled))
        for p, n in [(rate, size), (rate[reference], size[reference])]
    )
    unshared = 1 - 2 * correlation / np.sqrt(size * size[reference]) / spread
    return np.sqrt(np.minimum(pearson, likelihood_ratio).clip(min=0) / unshared.clip(min=1e-12))


def holm(p_values: np.ndarray, alpha: float) -> np.ndarray:
    """Say which tests survive Holm's correction. A missing P value is no test."""
    # statsmodels has this, but importing it would triple the time that `import clinfair` takes.
    order = p_values.argsort()  # NaN sorts last
    remaining = np.count_nonzero(~np.isnan(p_values)) - np.arange(len(order))
    survives = np.empty(len(order), dtype=bool)
    survives[order] = np.logical_and.accumulate(p_values[order] * remaining <= alpha)
    return survives
