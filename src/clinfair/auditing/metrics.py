"""Estimate each metric in each group, and how much evidence stands behind it.

A metric between 0 and 1 gets Wilson's interval on an *effective size*: the number of
independent rows that would give a proportion the same variance.
"""

from dataclasses import dataclass, replace

import numpy as np

from clinfair.auditing.clusters import Clusters, divide
from clinfair.auditing.intervals import Interval, difference, wilson
from clinfair.auditing.predictions import Predictions
from clinfair.auditing.readable import NAMES

# With fewer informative patients than this, a variance cannot rest on their rows alone.
ENOUGH_FOR_A_GROUP = 60
ENOUGH_FOR_THE_TABLE = 8


@dataclass(frozen=True)
class Metric:
    """One metric in every group of an attribute."""

    interval: Interval
    numerator: np.ndarray
    denominator: np.ndarray
    pull: np.ndarray  # of each cluster on its group's estimate
    patients: np.ndarray  # in the denominator, by Kish's count
    informative: np.ndarray  # patients on the rarer side of the metric
    dispersion: np.ndarray  # what small groups borrow, when this is the whole table
    tested: tuple[np.ndarray, np.ndarray] | None  # the rate and size that a test compares
    why_missing: str = ""


def trust(informative: np.ndarray, enough: int = ENOUGH_FOR_A_GROUP) -> np.ndarray:
    """The weight, from 0 to 1, that a group's own rows get in estimating their spread."""
    return np.clip(informative / enough, 0, 1)


class Estimator:
    """Estimate the metrics for one attribute. Small groups borrow from `whole_table`."""

    def __init__(
        self, data: Predictions, clusters: Clusters, z: float, whole_table: dict[str, Metric]
    ) -> None:
        self.data, self.clusters, self.z, self.whole_table = data, clusters, z, whole_table

    def metrics(self) -> dict[str, Metric]:
        data, clusters = self.data, self.clusters
        events, flags = clusters.total(data.outcome), clusters.total(data.flag)
        tp = clusters.total(data.outcome & data.flag)
        fp, fn = flags - tp, events - tp
        tn = clusters.sizes - tp - fp - fn
        shares = {
            "prevalence": (events, fp + tn, ""),
            "flag_rate": (flags, fn + tn, ""),
            "tpr": (tp, fn, "nobody had the event"),
            "fpr": (fp, tn, "everybody had the event"),
            "ppv": (tp, fp, "nobody was flagged"),
            "npv": (tn, fn, "everybody was flagged"),
            "f1": (tp, fp + fn, "nobody had the event and nobody was flagged"),
        }
        found = {name: self.proportion(name, *parts) for name, parts in shares.items()}
        found["fnr"] = _complement(found["tpr"])
        found["f1"] = _share_to_f1(found["f1"])
        if data.score is not None:
            found["auc"] = self.auc(data.score, events)
            if data.has_risks:
                found["mean_risk"] = self.mean_risk(data.score)
                found["calibration_gap"] = self.calibration_gap(
                    found["mean_risk"], found["prevalence"]
                )
        return {name: found[name] for name in NAMES if name in found}

    def proportion(self, name: str, yes: np.ndarray, no: np.ndarray, why_missing: str) -> Metric:
        """The share of yes among yes and no. Its dispersion is the correlation within patients."""
        clusters, rows = self.clusters, yes + no
        numerator, denominator = clusters.by_group(yes), clusters.by_group(rows)
        rate = divide(numerator, denominator)
        pull = clusters.pull(yes, rows, rate)
        informative = np.minimum(clusters.effective(yes), clusters.effective(no))
        # Independent rows then give exactly rate × (1 - rate) / rows.
        variance = clusters.by_group(pull**2) * divide(denominator - 1, denominator)
        if_independent = divide(1, denominator)
        patients = clusters.effective(rows)
        if_copies = divide(1, patients)
        span = np.where(if_copies > if_independent * (1 + 1e-9), if_copies - if_independent, 0)
        size, dispersion = self._size(name, rate, variance, informative, span, if_independent)
        interval = wilson(rate, size, self.z)
        counts = numerator, denominator, pull, patients, informative
        return Metric(interval, *counts, dispersion, (rate, size), why_missing)

    def mean_risk(self, score: np.ndarray) -> Metric:
        clusters, rows = self.clusters, self.clusters.sizes
        risk = clusters.total(score)
        numerator, denominator = clusters.by_group(risk), clusters.by_group(rows)
        mean = numerator / denominator
        pull = clusters.pull(risk, rows, mean)
        patients = clusters.effective(rows)
        # A few high scores can carry most of a mean, as a few events carry a rate.
        informative = np.minimum(clusters.effective(risk), clusters.effective(rows - risk))
        variance = clusters.by_group(pull**2)
        size, dispersion = self._size("mean_risk", mean, variance, informative - 1, 1 / patients)
        interval = wilson(mean, size, self.z)
        counts = numerator, denominator, pull, patients, informative
        return Metric(interval, *counts, dispersion, (mean, size))

    def auc(self, score: np.ndarray, events: np.ndarray) -> Metric:
        """The share of (event, no event) pairs in the right order, with DeLong's variance."""
        clusters, outcome = self.clusters, self.data.outcome
        quiet = clusters.sizes - events
        n_events, n_quiet = clusters.by_group(events), clusters.by_group(quiet)
        event_wins, quiet_wins = _pairs_in_order(score, outcome, clusters)
        numerator, pairs = clusters.by_group(event_wins), n_events * n_quiet
        auc = divide(numerator, pairs)
        pull = clusters.pull(event_wins * clusters.spread(divide(1, n_quiet)), events, auc)
        pull += clusters.pull(quiet_wins * clusters.spread(divide(1, n_events)), quiet, auc)
        patients = clusters.effective(events), clusters.effective(quiet)
        informative, span = np.minimum(*patients), _typical_auc_variance(auc, *patients)
        size, dispersion = self._size("auc", auc, clusters.by_group(pull**2), informative - 1, span)
        why_missing = "needs rows both with and without the event"
        interval = wilson(auc, size, self.z)
        counts = numerator, pairs, pull, informative, informative
        return Metric(interval, *counts, dispersion, (auc, size), why_missing)

    def calibration_gap(self, risk: Metric, observed: Metric) -> Metric:
        own = self.clusters.correlation(risk.pull, observed.pull)
        correlation = self._blend("calibration_gap", own, observed.informative, cautious=0)
        return replace(
            observed,
            interval=difference(risk.interval, observed.interval, correlation),
            numerator=risk.numerator - observed.numerator,
            pull=risk.pull - observed.pull,
            dispersion=correlation,
            tested=None,
        )

    def _size(
        self,
        name: str,
        rate: np.ndarray,
        variance: np.ndarray,
        informative: np.ndarray,
        span: np.ndarray,
        floor: np.ndarray | float = 0,
    ) -> tuple[np.ndarray, np.ndarray]:
        """Find the effective size, where variance = rate(1 - rate)(floor + dispersion × span)."""
        own = divide(divide(variance, rate * (1 - rate)) - floor, span)
        # Borrowing may widen an interval, and never narrows one.
        dispersion = np.fmax(own, self._blend(name, own, informative, cautious=1)).clip(min=0)
        return 1 / np.clip(floor + dispersion * span, 1e-12, 1), dispersion

    def _blend(
        self, name: str, own: np.ndarray, informative: np.ndarray, cautious: float
    ) -> np.ndarray:
        """Lean on the whole table as evidence thins; the whole table leans on a cautious value."""
        if self.whole_table:
            fallback, weight = self.whole_table[name].dispersion, trust(informative)
        else:
            fallback, weight = np.array([cautious]), trust(informative, ENOUGH_FOR_THE_TABLE)
        return np.where(np.isnan(own), fallback, weight * own + (1 - weight) * fallback)


def _complement(rate: Metric) -> Metric:
    """A rate and its complement share one test, so TPR and FNR get the same verdict."""
    numerator = rate.denominator - rate.numerator
    return replace(rate, interval=rate.interval.complement(), numerator=numerator)


def _share_to_f1(share: Metric) -> Metric:
    """F1 is 2s / (1 + s), where s is the plain proportion TP / (TP + FP + FN)."""
    return replace(
        share,
        interval=Interval(*(2 * value / (1 + value) for value in share.interval)),
        numerator=2 * share.numerator,
        denominator=share.denominator + share.numerator,
    )


def _pairs_in_order(
    score: np.ndarray, outcome: np.ndarray, clusters: Clusters
) -> tuple[np.ndarray, np.ndarray]:
    """Count the rightly ordered pairs that each cluster's events, and its quiet rows, are in.

    A pair is an event and a quiet row of one group, and a tie counts half. Scores must be sorted.
    """
    side = clusters.group_of_row * 2 + outcome
    order = side.argsort(kind="stable")
    sides = np.split(score[order], np.bincount(side, minlength=2 * clusters.groups).cumsum()[:-1])
    wins = []
    for quiet, events in zip(sides[::2], sides[1::2], strict=True):
        below, up_to = quiet.searchsorted(events, "left"), quiet.searchsorted(events, "right")
        passed = np.bincount(np.concatenate([below, up_to]), minlength=len(quiet) + 1).cumsum()
        wins += [len(events) - passed[:-1] / 2, (below + up_to) / 2]
    slot = (clusters.of_row * 2 + outcome)[order]
    totals = np.bincount(slot, np.concatenate(wins), 2 * len(clusters.sizes))
    return totals[1::2], totals[::2]


def _typical_auc_variance(auc: np.ndarray, events: np.ndarray, quiet: np.ndarray) -> np.ndarray:
    """Hanley and McNeil's variance over AUC × (1 - AUC), made the same for either class."""
    shape = (1 - auc) / (2 - auc) + auc / (1 + auc)
    return divide(1 + ((events + quiet) / 2 - 1) * shape, events * quiet)
