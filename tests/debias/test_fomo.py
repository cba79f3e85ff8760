import pickle

import numpy as np
import pytest
from pymoo.mcdm.pseudo_weights import PseudoWeights
from scipy.special import expit
from sklearn.base import clone
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import balanced_accuracy_score
from sklearn.neighbors import KNeighborsClassifier
from sklearn.preprocessing import scale
from sklearn.tree import DecisionTreeClassifier

from clinfair import Fomo, cohorts
from clinfair.debias import protected, refits
from clinfair.debias.fomo import even_handed
from clinfair.studies import admissions as study

SMALL = {"population": 10, "generations": 4}


@pytest.fixture(scope="module")
def data():
    visits = cohorts.admissions("adult")[:4_000]
    return (
        study.predictors(visits).astype(float),
        visits.admitted.to_numpy(),
        study.attributes(visits),
    )


def both_paths(path, estimator, X, y, who):
    cell = protected.cells(who, list(who)).codes
    order = cell.argsort()
    weights = expit(np.random.default_rng(0).normal(0, 1.5, (cell.max() + 1, 4)))
    return (
        expit(each(estimator, X[order], y[order], cell[order])(weights))
        for each in (path, refits.exact)
    )


@pytest.mark.parametrize("C", [0.01, 1.0])
@pytest.mark.parametrize("prepare", [scale, np.asarray])
def test_the_logistic_shortcut_reaches_the_exact_fit(data, C, prepare):
    X, y, who = data
    estimator = LogisticRegression(C=C, solver="newton-cholesky", tol=1e-10)
    assert refits.choose(estimator, X) is refits.logistic
    fast, exact = both_paths(refits.logistic, estimator, prepare(X), y, who)
    np.testing.assert_allclose(fast, exact, atol=0.003)


@pytest.mark.parametrize("base_score", [0.5, None])
def test_the_frozen_forest_is_close_to_real_refits(data, base_score):
    estimator = study.model("forest").set_params(base_score=base_score)
    fast, exact = both_paths(refits.frozen_forest, estimator, *data)
    assert abs(fast - exact).mean() < 0.04
    np.testing.assert_allclose(fast.mean(axis=0), exact.mean(axis=0), atol=0.02)


@pytest.mark.parametrize(
    "settings", [{"class_weight": "balanced"}, {"l1_ratio": 1, "solver": "saga"}]
)
def test_other_logistic_models_take_no_shortcut(data, settings):
    assert refits.choose(LogisticRegression(**settings), data[0]) is refits.exact


@pytest.mark.parametrize("objective", ["worst_fnr", "weighted_gap"])
def test_the_front_reports_the_chosen_model_s_real_scores(data, objective):
    X, y, who = data
    fit = Fomo(DecisionTreeClassifier(min_samples_leaf=50), "marginal", objective, **SMALL).fit(
        *data
    )
    risk, flag = fit.predict_proba(X)[:, 1], fit.predict(X)
    groups = [
        (who[name] == value).to_numpy() & (y == 1) for name in who for value in who[name].unique()
    ]
    groups = [rows for rows in groups if rows.any()]
    if objective == "worst_fnr":
        expected = (
            1 - balanced_accuracy_score(y, flag),
            max(1 - flag[rows].mean() for rows in groups),
        )
    else:
        gaps = (rows.mean() * (risk[y == 1].mean() - risk[rows].mean()) for rows in groups)
        expected = (flag != y).mean(), max(gaps)
    chosen = fit.front_[fit.front_.chosen]
    assert (chosen.error.item(), chosen.unfairness.item()) == pytest.approx(expected)
    assert (
        fit.front_.error.is_monotonic_increasing and fit.front_.unfairness.is_monotonic_decreasing
    )


def test_the_choice_is_pymoo_s_pseudo_weights():
    for values in np.random.default_rng(0).random((10, 2, 8)):
        front = np.column_stack([np.sort(values[0]), -np.sort(values[1])])
        assert even_handed(front) == PseudoWeights(np.array([0.5, 0.5])).do(front)


def test_a_tie_goes_to_the_fairer_point():
    assert even_handed(np.array([[0.1, 0.5], [0.2, 0.3]])) == 1
    assert even_handed(np.array([[0.1, 0.5]])) == 0


def test_the_encodings_have_the_study_s_sizes(data):
    cells = protected.cells(data[2], list(data[2]))
    assert Fomo(None, "marginal")._encode(cells)[0].shape == (10, 7)
    assert Fomo(None, "intersectional")._encode(cells)[0].shape == (10, 18)


@pytest.mark.parametrize("name", ["logistic", "forest"])
def test_it_is_seeded_and_clones_and_pickles(data, name):
    fit = Fomo(study.model(name), **SMALL).fit(*data)
    again = pickle.loads(pickle.dumps(clone(fit).fit(*data)))
    np.testing.assert_array_equal(fit.predict_proba(data[0]), again.predict_proba(data[0]))
    assert fit.approximate_ == (name == "forest")


def test_bad_input_is_named(data):
    X, y, who = data
    with pytest.raises(ValueError, match="KNeighborsClassifier needs"):
        Fomo(KNeighborsClassifier()).fit(*data)
    with pytest.raises(ValueError, match="objective='fnr'"):
        Fomo(LogisticRegression(), objective="fnr").fit(*data)
    with pytest.raises(ValueError, match="y is 0 in every row"):
        Fomo(LogisticRegression()).fit(X, 0 * y, who)
    with pytest.raises(ValueError, match="X has shape"):
        Fomo(LogisticRegression()).fit(X[1:], y, who)
