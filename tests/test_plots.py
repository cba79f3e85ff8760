import matplotlib.pyplot as plt
import numpy as np
import pytest

from clinfair import audit, cohorts, plots

plt.switch_backend("agg")


@pytest.fixture(scope="module")
def result():
    table = cohorts.screening({"Women": 0.3, "Men": 0.2, r"$\bad$": 0.001}, patients=80)
    yield audit(table, outcome="event", score="risk", threshold=0.3, groups="gender")
    plt.close("all")


def test_rates_draws_the_audit_s_numbers(result):
    lines, dots = plots.rates(result, "fpr").collections
    rows = result.rate("fpr")
    np.testing.assert_allclose(dots.get_offsets()[:, 0], rows.estimate)
    np.testing.assert_allclose([line[:, 0] for line in lines.get_segments()], rows[["low", "high"]])


@pytest.mark.parametrize(
    "draw",
    [
        lambda result, ax: plots.rates(result, "tpr", ax=ax),
        lambda result, ax: plots.rates(result, "ece", ax=ax),
        lambda result, ax: plots.gaps(result, "tpr", ax=ax),
        lambda result, ax: plots.gaps(result, "flag_rate", ratio=True, ax=ax),
        lambda result, ax: plots.roc(result, ax=ax),
        lambda result, ax: plots.calibration(result, ax=ax),
    ],
)
def test_undefined_rates_and_odd_labels_can_be_drawn(result, draw):
    figure, ax = plt.subplots()
    assert draw(result, ax) is ax
    figure.canvas.draw()


def test_the_crowd_has_everybody_once(result):
    assert sum(len(people.get_offsets()) for people in plots.crowd(result).collections) == 240


def test_a_group_keeps_its_colour():
    mixed = plots.colours(["New", "White", "Men", "White × Men"])
    assert mixed["Men"] == plots.colours(["Men"])["Men"]
    assert mixed["White × Men"] == mixed["White"] != mixed["New"]
