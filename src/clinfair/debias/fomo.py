"""FOMO: search over weights for groups, trading a model's error against its unfairness."""

from collections.abc import Callable
from typing import Any, Self

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import expit
from sklearn.base import BaseEstimator, ClassifierMixin, clone
from sklearn.pipeline import Pipeline, make_pipeline
from sklearn.utils import _safe_indexing
from sklearn.utils.validation import check_is_fitted, has_fit_parameter

from clinfair.debias import objectives, protected, refits
from clinfair.groups import Grouping
from clinfair.progress import when_slow


class Fomo(ClassifierMixin, BaseEstimator):
    """Fairness-oriented multiobjective optimisation, by NSGA-II.

    A candidate gives each group a weight, refits the classifier, and is scored on the training
    rows. The best trade-offs form a front, and the most even-handed point on it is refitted.
    Prediction needs no attributes, so a group unseen in fitting is scored like any other.

    Args:
        estimator: A classifier that takes ``sample_weight``, or a pipeline that ends in one.
        scenario: ``"marginal"``, ``"intersectional"`` or the name of one attribute.
        objective: ``"worst_fnr"`` is the paper's: one minus balanced accuracy, against the highest
            FNR of any group. ``"weighted_gap"`` is its code's: one minus accuracy, against the
            largest excess of a group's soft FNR over everybody's, weighted by its events.
        population: Candidates in each generation.
        generations: Rounds of the search.
        random_state: Seeds the search, and the classifier if that has no seed of its own.
        fast: Use the shortcuts for ridge logistic regression, which reaches the same fit, and for
            XGBoost's forest, which is an approximation. The final model is always a real refit.

    Attributes:
        front_: A row for each trade-off, with its ``error``, ``unfairness`` and whether ``chosen``.
        weights_: For each row of the front, the weight of each combination of attributes.
        approximate_: Whether the front was scored by the forest's approximation.
        estimator_: The classifier, refitted with the chosen weights.
    """

    def __init__(
        self,
        estimator: Any,
        scenario: str = "intersectional",
        objective: str = "worst_fnr",
        population: int = 50,
        generations: int = 50,
        random_state: int = 0,
        fast: bool = True,
    ) -> None:
        self.estimator = estimator
        self.scenario = scenario
        self.objective = objective
        self.population = population
        self.generations = generations
        self.random_state = random_state
        self.fast = fast

    def fit(self, X: Any, y: ArrayLike, attributes: pd.DataFrame) -> Self:
        """Search for the front, choose a point on it, and refit the classifier there."""
        self._check_settings()
        columns = protected.protected_columns(attributes, self.scenario)
        protected.require_aligned(attributes, X=X, y=y)
        outcome = protected.read_outcomes(y).astype(int)
        if outcome.min() == outcome.max():
            raise ValueError(f"y is {outcome[0]} in every row. Fit on rows with both outcomes.")
        cells = protected.cells(attributes, columns)
        preparation, classifier = self._split_estimator()
        X = X if preparation is None else preparation.fit_transform(X, outcome)

        order = cells.codes.argsort(kind="stable")
        path = refits.choose(classifier, X) if self.fast else refits.exact
        refit = path(classifier, _safe_indexing(X, order), outcome[order], cells.codes[order])
        encoding, groups = self._encode(cells)
        judge = objectives.Objectives(self.objective, outcome[order], cells.codes[order], groups)
        genes, scores = self._search(
            lambda x: judge(refit(expit(encoding @ x.T))), encoding.shape[1]
        )

        chosen = even_handed(scores)
        self.front_ = pd.DataFrame(scores, columns=["error", "unfairness"])
        self.front_["chosen"] = self.front_.index == chosen
        self.weights_ = pd.DataFrame(expit(genes @ encoding.T), columns=cells.labels)
        self.approximate_ = path is refits.frozen_forest
        classifier.fit(X, outcome, sample_weight=self.weights_.to_numpy()[chosen, cells.codes])
        self.estimator_ = (
            classifier if preparation is None else make_pipeline(preparation, classifier)
        )
        self.classes_ = np.array([0, 1])
        return self

    def predict_proba(self, X: Any) -> np.ndarray:
        """Give the chosen model's probabilities of 0 and of 1."""
        check_is_fitted(self, "estimator_")
        return self.estimator_.predict_proba(X)

    def predict(self, X: Any) -> np.ndarray:
        """Give 1 where the score is above 0.5, and otherwise 0."""
        return (self.predict_proba(X)[:, 1] > 0.5).astype(int)

    def _split_estimator(self) -> tuple[Any, Any]:
        """Weights reach only a pipeline's last step, so the earlier ones are fitted once."""
        classifier, preparation = clone(self.estimator), None
        if isinstance(classifier, Pipeline):
            preparation = classifier[:-1] if len(classifier) > 1 else None
            classifier = classifier[-1]
        if not (
            has_fit_parameter(classifier, "sample_weight") and hasattr(classifier, "predict_proba")
        ):
            raise ValueError(
                f"{type(classifier).__name__} needs both sample_weight and predict_proba. "
                "Use a classifier that has them, such as LogisticRegression."
            )
        if classifier.get_params().get("random_state", 0) is None:
            classifier.set_params(random_state=self.random_state)
        return preparation, classifier

    def _encode(self, cells: Grouping) -> tuple[np.ndarray, np.ndarray]:
        """Give the columns that describe each cell, and the groups whose FNRs are judged."""
        terms = judged = protected.single_groups(cells)
        if self.scenario == "intersectional":
            judged = protected.crossed_groups(cells)
            terms = terms + judged
        else:
            for column in cells.columns:
                levels = [group for group in terms if column in group]
                if len(levels) == 2:  # one column describes a binary attribute
                    terms = [group for group in terms if group != levels[0]]
        everybody: protected.Group = {}
        encoding = protected.membership([everybody, *terms], cells).T
        return encoding, protected.membership(judged, cells)

    def _search(
        self, evaluate: Callable[[np.ndarray], np.ndarray], genes: int
    ) -> tuple[np.ndarray, np.ndarray]:
        """Give the distinct points of the final front, in order of error."""
        from pymoo.algorithms.moo.nsga2 import NSGA2  # slow to import
        from pymoo.core.problem import Problem

        class Weighting(Problem):
            def _evaluate(self, x: np.ndarray, out: dict[str, np.ndarray]) -> None:
                out["F"] = evaluate(x)

        # Duplicates are rare, and cost less to score than to look for.
        search = NSGA2(pop_size=self.population, eliminate_duplicates=False)
        problem = Weighting(n_var=genes, n_obj=2, xl=-1, xu=1)
        search.setup(problem, termination=("n_gen", self.generations), seed=self.random_state)
        for _ in when_slow(range(self.generations), "Generations", self.generations):
            search.next()
        scores, first = np.unique(search.opt.get("F"), axis=0, return_index=True)
        return search.opt.get("X")[first], scores

    def _check_settings(self) -> None:
        if self.objective not in objectives.NAMES:
            raise ValueError(f"objective={self.objective!r} must be one of {objectives.NAMES}.")
        for name, least in {"population": 2, "generations": 1, "random_state": 0}.items():
            value = getattr(self, name)
            if not (isinstance(value, int | np.integer) and value >= least):
                raise ValueError(f"{name}={value!r} must be a whole number, {least} or more.")


def even_handed(front: np.ndarray) -> int:
    """The paper's rule: the point whose gains on the two aims, as shares of their ranges, match."""
    gain = (front.max(axis=0) - front) / np.ptp(front, axis=0).clip(min=1e-300)
    shares = gain / gain.sum(axis=1, keepdims=True).clip(min=1e-300)
    # A front of two points always ties, and then the fairer one wins.
    return int(np.lexsort([front[:, 1], abs(shares - 0.5).sum(axis=1)])[0])
