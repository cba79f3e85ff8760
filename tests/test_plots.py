import matplotlib.pyplot as plt
import numpy as np
import pandas as pd
import pytest

from clinfair import audit, cohorts, plots
from clinfair.plots.style import GROUP_COLOURS, PALETTE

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


def test_no_method_has_a_group_s_colour():
    assert not set(plots.SERIES) & {*GROUP_COLOURS.values(), *PALETTE}


def test_repeats_and_ranges_draw_each_number_in_its_row():
    ax = plots.repeats(pd.DataFrame({"A": [1, 3], "B": [5, 9]}), reference=0)
    assert ax.lines[-1].get_xydata().tolist() == [[2, 0], [7, 1]]
    first = pd.DataFrame({"mean": [1, 2], "low": [0, 1], "high": [2, 4]}, ["A", "B"])
    ax = plots.ranges({"First": first, "Reversed": 10 * first[::-1]})
    assert [tick.get_text() for tick in ax.get_yticklabels()] == ["A", "B"]
    assert ax.lines[1].get_xdata().tolist() == [10, 20]
    assert [line[:, 0].tolist() for line in ax.collections[1].get_segments()] == [[0, 20], [10, 40]]
    plt.close("all")
