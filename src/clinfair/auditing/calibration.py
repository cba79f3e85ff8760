"""The expected calibration error (ECE), and the ECE that chance alone would give."""

from functools import cache
from itertools import pairwise

import numpy as np

from clinfair.auditing.clusters import Clusters, divide
from clinfair.auditing.intervals import Interval

CHANCE_DRAWS = 1_000


def check_bins(bins: object) -> None:
    if not (isinstance(bins, int | np.integer) and 1 <= bins <= 100):
        raise ValueError(f"bins={bins!r} must be a whole number from 1 to 100, such as 10.")


def risk_bins(risk: np.ndarray, bins: int) -> np.ndarray:
    """Place risks in bins of equal width: [0, 0.1], (0.1, 0.2] and so on."""
    return _inner_edges(bins).searchsorted(risk)


@cache
def _inner_edges(bins: int) -> np.ndarray:
    return np.arange(1, bins) / bins


class Calibration:
    """Rows, predicted events and observed events for each group (down) and risk bin (across)."""

    def __init__(
        self, risk: np.ndarray, outcome: np.ndarray, clusters: Clusters, bins: int
    ) -> None:
        self.risk, self.outcome, self.clusters = risk, outcome, clusters
        # The risks are sorted, so each bin is a slice of the rows.
        ends = [0, *risk.searchsorted(_inner_edges(bins), "right"), len(risk)]
        self.slices = [slice(*pair) for pair in pairwise(ends)]
        totals = np.zeros((4, clusters.groups, bins))
        for number, rows in enumerate(self.slices):
            group = clusters.group_of_row[rows].astype(np.intp)
            for kind, weights in enumerate(
                [None, risk[rows], outcome[rows], self._companions(rows)]
            ):
                totals[kind, :, number] = np.bincount(group, weights, clusters.groups)
        self.rows, self.predicted, self.observed, self.pairs = totals

    def _companions(self, rows: slice) -> np.ndarray:
        """For each row in a bin, count its cluster's other rows in that bin."""
        cluster = self.clusters.of_row[rows]
        return np.bincount(cluster)[cluster] - 1

    def ece(self) -> np.ndarray:
        return np.abs(self.observed - self.predicted).sum(axis=1) / self.rows.sum(axis=1)

    def correlation_within_patients(self) -> float:
        """Correlate the errors of two rows of one patient in one bin, over the whole table."""
        products = if_copies = 0.0
        for rows in self.slices:
            error = self.outcome[rows] - self.risk[rows]
            error -= error.sum() / max(len(error), 1)
            by_patient = np.bincount(self.clusters.of_row[rows], error)
            products += (by_patient**2).sum() - (error**2).sum()
            if_copies += (self._companions(rows) * error**2).sum()
        return float(np.clip(products / if_copies, 0, 1)) if if_copies > 1e-9 else 1.0

    def ece_by_chance(self, correlation: float, confidence: float) -> Interval:
        """Draw outcomes from the scores themselves, and give the mean and range of the ECE."""
        effective = np.round(divide(self.rows**2, self.rows + correlation * self.pairs))
        draws = np.empty((len(self.rows), CHANCE_DRAWS))
        for group, rows in enumerate(self.rows):
            used = rows > 0
            size = effective[group, used, None].astype(int)
            risk = self.predicted[group, used, None] / rows[used, None]
            # Every group gets the same stream, so renaming or adding groups changes nothing.
            events = np.random.default_rng(0).binomial(size, risk, (len(size), CHANCE_DRAWS))
            draws[group] = rows[used] @ np.abs(events / size - risk) / rows.sum()
        tail = (1 - confidence) / 2
        return Interval(draws.mean(axis=1), *np.quantile(draws, [tail, 1 - tail], axis=1))
