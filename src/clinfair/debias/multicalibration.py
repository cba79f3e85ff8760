"""Multicalibration: nudge scores until they are calibrated in every protected group."""

import warnings
from typing import Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from sklearn.base import BaseEstimator
from sklearn.exceptions import ConvergenceWarning
from sklearn.utils.validation import check_is_fitted

from clinfair.auditing.calibration import check_bins, risk_bins
from clinfair.debias import protected
from clinfair.groups import Grouping
from clinfair.progress import when_slow


class Multicalibrator(BaseEstimator):
    """Correct a model's risks within each protected group and risk bin.

    Each sweep sorts the scores into bins, and visits every group. Where a group's outcome rate in
    a bin is more than ``alpha`` from its mean score, those scores move part of the way towards it.
    Prediction replays the moves, so a patient's score never depends on who else is scored.
    Fit it on rows that the model was not trained on.

    Args:
        scenario: ``"marginal"`` protects each attribute's groups, ``"intersectional"`` adds their
            combinations, and a column's name protects that attribute alone.
        alpha: The calibration error to tolerate.
        gamma: A group with no more than this share of the rows is not corrected.
        bins: The number of equal-width risk bins.
        step: The share of an error that one move removes.
        proportional: Tolerate ``alpha`` times the outcome rate, so that low risks are held to
            the same relative standard as high ones.
        rho: With ``proportional``, the lowest outcome rate to use in that tolerance.
        max_checks: Give up after checking a group's bin this many times.

    Attributes:
        converged_: Whether the last sweep changed nothing. If not, fitting also warns.
        groups_: The groups that were large enough to correct.
        moves_: What each sweep added to each group's bins, with shape (sweeps, groups, bins).
    """

    def __init__(
        self,
        scenario: str = "intersectional",
        alpha: float = 0.01,
        gamma: float = 0.001,
        bins: int = 5,
        step: float = 0.25,
        proportional: bool = False,
        rho: float = 0.01,
        max_checks: int = 100_000,
    ) -> None:
        self.scenario = scenario
        self.alpha = alpha
        self.gamma = gamma
        self.bins = bins
        self.step = step
        self.proportional = proportional
        self.rho = rho
        self.max_checks = max_checks

    def fit(self, scores: ArrayLike, outcomes: ArrayLike, attributes: pd.DataFrame) -> Self:
        """Learn the moves from risks, their outcomes, and a table of protected attributes."""
        self._check_settings()
        self.columns_ = protected.protected_columns(attributes, self.scenario)
        protected.require_aligned(attributes, scores=scores, outcomes=outcomes)
        risk, outcome = protected.read_risks(scores), protected.read_outcomes(outcomes)
        cells = protected.cells(attributes, self.columns_)
        self.seen_ = self._groups_of(cells)
        sizes = protected.membership(self.seen_, cells) @ np.bincount(cells.codes)
        large = sizes > self.gamma * len(risk)
        self.groups_ = [group for group, keep in zip(self.seen_, large, strict=True) if keep]
        self.moves_, self.converged_ = self._sweep_until_still(risk, outcome, cells)
        if not self.converged_:
            message = "Multicalibration reached max_checks. Raise it, or raise alpha or gamma."
            warnings.warn(message, ConvergenceWarning, stacklevel=2)
        return self

    def predict(
        self, scores: ArrayLike, attributes: pd.DataFrame, sweeps: int | None = None
    ) -> np.ndarray:
        """Give the corrected risks, after all the sweeps or only the first few."""
        check_is_fitted(self, "moves_")
        cells = protected.cells(attributes, self.columns_)
        protected.require_aligned(attributes, scores=scores)
        risk = protected.read_risks(scores).copy()
        self._report_unseen(cells)
        inside = protected.membership(self.groups_, cells)
        for cell, rows in enumerate(_rows_of_cells(cells, risk)):
            moves, part = self.moves_[:sweeps, inside[:, cell] > 0].sum(axis=1), risk[rows]
            for move in moves[moves.any(axis=1)]:
                part = (part + move[risk_bins(part, self.bins)]).clip(0, 1)
            risk[rows] = part
        return risk

    def _sweep_until_still(
        self, risk: np.ndarray, outcome: np.ndarray, cells: Grouping
    ) -> tuple[np.ndarray, bool]:
        """Keep totals for each cell and bin, and recount only the cells whose scores moved."""
        inside = protected.membership(self.groups_, cells)
        rows = _rows_of_cells(cells, risk)
        risks, outcomes = [risk[each] for each in rows], [outcome[each] for each in rows]
        placed = [risk_bins(each, self.bins) for each in risks]
        totals = np.stack(
            [self._count(*each) for each in zip(placed, outcomes, risks, strict=True)], 1
        )
        fewest = self.alpha * self.gamma * len(risk) / (self.bins + 1)
        history, checks, converged = [], 0, False
        for _ in when_slow(range(self.max_checks), "Sweeps", total=None):
            moves, checked = self._sweep(inside, totals, fewest)
            converged, checks = not moves.any(), checks + checked
            if converged:
                break
            history.append(moves)
            if checks >= self.max_checks:
                break
            for cell in (inside.T @ moves.any(axis=1)).nonzero()[0]:
                move = moves[inside[:, cell] > 0].sum(axis=0)
                risks[cell] = (risks[cell] + move[placed[cell]]).clip(0, 1)
                placed[cell] = risk_bins(risks[cell], self.bins)
                totals[:, cell] = self._count(placed[cell], outcomes[cell], risks[cell])
        return np.reshape(history, (len(history), len(inside), self.bins)), converged

    def _count(self, placed: np.ndarray, outcome: np.ndarray, risk: np.ndarray) -> np.ndarray:
        return np.array([np.bincount(placed, each, self.bins) for each in (None, outcome, risk)])

    def _sweep(
        self, inside: np.ndarray, totals: np.ndarray, fewest: float
    ) -> tuple[np.ndarray, int]:
        """Visit the groups in order. Each sees the moves already made for groups it overlaps."""
        rows, events, predicted = totals[0], totals[1], totals[2].copy()
        sizes = inside @ rows
        checked, sizes = sizes > fewest, np.maximum(sizes, 1)
        rate = inside @ events / sizes
        scale = np.maximum(rate, self.rho) if self.proportional else 1
        allowed = np.where(checked, self.alpha * scale, np.inf)
        moves = np.zeros_like(rate)
        for group, cells in enumerate(inside):
            error = rate[group] - cells @ predicted / sizes[group]
            if (wrong := abs(error) > allowed[group]).any():
                moves[group] = self.step * error * wrong
                predicted += cells[:, None] * rows * moves[group]
        return moves, int(checked.sum())

    def _groups_of(self, cells: Grouping) -> list[protected.Group]:
        crossed = self.scenario == "intersectional" and len(cells.columns) > 1
        return protected.single_groups(cells) + (protected.crossed_groups(cells) if crossed else [])

    def _report_unseen(self, cells: Grouping) -> None:
        strangers = ~protected.membership(self.seen_, cells).any(axis=0)
        if strangers.any():
            raise ValueError(
                f"{cells.attribute} is {cells.labels[strangers.argmax()]!r} for some rows, and no "
                "such group was seen in fitting. Correct the label, or fit again with that group."
            )
        if unseen := [protected.name(g) for g in self._groups_of(cells) if g not in self.seen_]:
            message = f"Not seen in fitting, so corrected only for their other groups: {unseen}."
            warnings.warn(message, protected.UnseenGroupWarning, stacklevel=3)

    def _check_settings(self) -> None:
        check_bins(self.bins)
        for name in "alpha", "gamma", "step", "rho":
            value = getattr(self, name)
            if not (isinstance(value, int | float) and 0 <= value <= 1) or (
                value == 0 and name != "gamma"
            ):
                raise ValueError(f"{name}={value!r} must be a share above 0 and at most 1.")
        if not (isinstance(self.max_checks, int) and self.max_checks > 0):
            raise ValueError(f"max_checks={self.max_checks!r} must be a whole number above 0.")


def _rows_of_cells(cells: Grouping, risk: np.ndarray) -> list[np.ndarray]:
    """List each cell's rows in order of risk, which makes sorting them into bins much quicker."""
    by_cell = np.split(cells.codes.argsort(kind="stable"), np.bincount(cells.codes).cumsum()[:-1])
    return [rows[risk[rows].argsort()] for rows in by_cell]
