"""The expected calibration error (ECE), and the ECE that chance alone would give."""

import numpy as np

from clinfair.auditing.clusters import Clusters, divide
from clinfair.auditing.intervals import Interval

CHANCE_DRAWS = 1_000


def check_bins(bins: object) -> None:
    if not (isinstance(bins, int | np.integer) and 1 <= bins <= 100):
        raise ValueError(f"bins={bins!r} must be a whole number from 1 to 100, such as 10.")


def risk_bins(risk: np.ndarray, bins: int) -> np.ndarray:
    """Place risks in bins of equal width: [0, 0.1], (0.1, 0.2] and so on."""
    return np.searchsorted(np.arange(1, bins) / bins, risk)


class Calibration:
    """Rows, predicted events and observed events for each group (down) and risk bin (across)."""

    def __init__(
        self, risk: np.ndarray, outcome: np.ndarray, clusters: Clusters, bins: int
    ) -> None:
        bin_of_row = risk_bins(risk, bins)
        self.risk, self.outcome = risk, outcome
        self.cell = clusters.group_of_row.astype(np.intp) * bins + bin_of_row
        self.slot = clusters.of_row * bins + bin_of_row  # one patient's rows in one cell
        self.companions = np.bincount(self.slot)[self.slot] - 1
        self.rows, self.predicted, self.observed, self.pairs = (
            np.bincount(cells, weights, clusters.groups * bins).reshape(-1, bins)
            for cells, weights in [
                (self.cell, None),
                (self.cell, risk),
                (self.cell[outcome], None),
                (self.cell, self.companions),
            ]
        )

    def ece(self) -> np.ndarray:
        return np.abs(self.observed - self.predicted).sum(axis=1) / self.rows.sum(axis=1)

    def correlation_within_patients(self) -> float:
        """Correlate the errors of two rows of one patient in one bin, over the whole table."""
        bias = divide(self.observed - self.predicted, self.rows).ravel()
        error = self.outcome - self.risk - bias[self.cell]
        products = (np.bincount(self.slot, error) ** 2).sum() - (error**2).sum()
        if_copies = (self.companions * error**2).sum()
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
