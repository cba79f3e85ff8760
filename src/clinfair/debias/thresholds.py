"""Give each group its own threshold, so that one rate is the same in all of them."""

import warnings
from numbers import Real
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.utils.validation import check_is_fitted

from clinfair.auditing.predictions import examples
from clinfair.debias import protected

# The outcomes of the rows that each rate is a share of, and a name for those rows.
COUNTED = {
    "fpr": ([0], "rows without the event"),
    "tpr": ([1], "events"),
    "flag_rate": ([0, 1], "rows"),
}


class GroupThresholds(BaseEstimator):
    """Choose a threshold for each group that brings one of its rates nearest to a shared target.

    The groups are the combinations of the attributes. Nothing is random, so tied scores can keep
    a group from meeting the target exactly. Fit it on rows that the model was not trained on.

    Args:
        equalise: ``"fpr"``, ``"tpr"`` (which also equalises the FNR) or ``"flag_rate"``.
        target: The rate to aim for. By default, the whole table's rate at ``threshold``.
        threshold: The shared threshold now in use. It serves only to set the default target.

    Attributes:
        target_: The rate aimed for.
        thresholds_: For each group, its ``threshold``, the ``rate`` that gave in fitting, and
            the ``rows`` that the rate rests on.
    """

    def __init__(
        self, equalise: str = "fpr", target: float | None = None, threshold: float = 0.5
    ) -> None:
        self.equalise = equalise
        self.target = target
        self.threshold = threshold

    def fit(self, scores: ArrayLike, outcomes: ArrayLike, attributes: pd.DataFrame) -> Self:
        """Learn the thresholds from scores, their outcomes, and a table of attributes."""
        if self.equalise not in list(COUNTED):
            raise ValueError(f"equalise={self.equalise!r} must be one of {examples(COUNTED)}.")
        self.columns_ = protected.protected_columns(attributes, "intersectional")
        protected.require_aligned(attributes, scores=scores, outcomes=outcomes)
        score, (kinds, noun) = protected.read_scores(scores), COUNTED[self.equalise]
        counted = np.isin(protected.read_outcomes(outcomes), kinds)
        cells = protected.cells(attributes, self.columns_)
        groups = [score[counted & (cells.codes == code)] for code in range(len(cells.levels))]
        rows = pd.Series([len(group) for group in groups], index=cells.labels)
        if not rows.all():
            raise ValueError(
                f"There are no {noun} in {examples(rows.index[rows == 0])}, so the "
                f"{self.equalise} is undefined there. Merge small groups, or use more rows."
            )
        self.target_ = self._target(score[counted])
        if (few := rows * min(self.target_, 1 - self.target_) < 1).any():
            message = f"There are too few {noun} in {examples(rows.index[few])} to meet the target."
            warnings.warn(message, stacklevel=2)
        cuts = [_nearest_cut(group, self.target_) for group in groups]
        self.thresholds_ = pd.DataFrame(cuts, rows.index, ["threshold", "rate"]).assign(rows=rows)
        return self

    def predict(self, scores: ArrayLike, attributes: pd.DataFrame) -> np.ndarray:
        """Flag, with 1, each row whose score is at least its group's threshold."""
        check_is_fitted(self, "thresholds_")
        cells = protected.cells(attributes, self.columns_)
        protected.require_aligned(attributes, scores=scores)
        cuts = self.thresholds_.threshold.reindex(cells.labels)
        if cuts.isna().any():
            raise ValueError(
                f"{examples(cuts.index[cuts.isna()])} had no rows in fit(), and so has no "
                "threshold. Merge it with another group, or fit again on rows that include it."
            )
        return (protected.read_scores(scores) >= cuts.to_numpy()[cells.codes]).astype(int)

    def _target(self, counted: np.ndarray) -> float:
        if self.target is not None:
            if not (isinstance(self.target, Real) and 0 < self.target < 1):
                raise ValueError(f"target={self.target!r} must be a rate between 0 and 1.")
            return float(self.target)
        rate = np.mean(counted >= self.threshold) if isinstance(self.threshold, Real) else np.nan
        if not 0 < rate < 1:
            raise ValueError(
                f"threshold={self.threshold!r} gives an overall {self.equalise} of {rate:g}, which "
                "leaves nothing to equalise. Pass the threshold that you use, or a target= rate."
            )
        return float(rate)


def _nearest_cut(scores: np.ndarray, target: float) -> tuple[float, float]:
    """Try each distinct score from the top down, starting with a cut that flags nobody."""
    values, counts = np.unique(scores, return_counts=True)
    cuts = np.append(np.nextafter(values[-1], np.inf), values[::-1])
    rates = np.append(0, counts[::-1].cumsum()) / len(scores)
    best = np.abs(rates - target).argmin()
    return cuts[best], rates[best]
