import numpy as np
import pandas as pd
import pytest
from scipy.optimize import linprog

import clinfair
from clinfair import cohorts
from clinfair.auditing.release import Release


def released(table, groups, **options):
    return Release(
        clinfair.audit(table, outcome="event", flag="flagged", groups=groups, **options), 10
    )


def test_a_small_count_takes_the_next_smallest_group_with_it():
    sizes = {"A": 500, "B": 50, "C": 200, "D": 3}
    counts = {name: {"tp": n, "fn": 40 + n, "fp": 30, "tn": 90} for name, n in sizes.items()}
    shown = released(cohorts.from_counts(counts, attribute="group"), "group").groups.loc["group"]
    assert shown.events.to_dict() == {"A": True, "B": False, "C": True, "D": False}
    assert shown.others.all()


def test_many_rows_of_few_patients_are_a_small_count():
    counts = {name: dict.fromkeys(["tp", "fn", "fp", "tn"], 30) for name in "AB"}
    table = cohorts.from_counts(counts, attribute="group")
    one_person = (table.group == "A") & (table.event == 1) & (table.flagged == 1)
    table["patient"] = np.where(one_person, -1, table.index)
    assert released(table, "group").groups.all(axis=None)
    assert not released(table, "group", patient="patient").groups.events["group", "A"]


@pytest.mark.parametrize("seed", range(6))
def test_no_small_count_can_be_worked_out_from_the_published_rates(seed):
    """Rebuild the limits from the published table alone, knowing which combinations occur."""
    rng = np.random.default_rng(seed)
    fine = rng.choice(6, 1_200, p=rng.dirichlet(np.ones(6)))
    table = pd.DataFrame(
        {"fine": fine, "broad": fine // 2, "sex": rng.choice(2, 1_200, p=[0.8, 0.2])}
    )
    table["event"], table["flagged"] = rng.random((2, 1_200)) < 0.3
    rates = released(table, ["fine", "sex", "broad"], intersections=[("fine", "sex")]).rates
    cells = (
        table.groupby(["fine", "sex", "broad", "event", "flagged"])
        .size()
        .unstack(["event", "flagged"], fill_value=0)
        .stack(["event", "flagged"])
        .rename("n")
        .reset_index()
    )
    cells["all"], cells["fine × sex"] = (
        "all",
        cells.fine.astype(str) + " × " + cells.sex.astype(str),
    )
    event, flag, n = (cells[name].to_numpy() for name in ("event", "flagged", "n"))
    labels = {name: cells[name].astype(str).to_numpy() for name in rates.attribute.unique()}
    parts = {
        "tpr": (event & flag, event),
        "fpr": (~event & flag, ~event),
        "ppv": (event & flag, flag),
        "npv": (~event & ~flag, ~flag),
        "prevalence": (event, True),
        "flag_rate": (flag, True),
    }
    known, totals, small = [], [], []
    for row in rates[rates.metric.isin(parts)].itertuples():
        top, bottom = ((labels[row.attribute] == row.group) & part for part in parts[row.metric])
        if row.hidden:
            small += [each for each in (top, bottom & ~top) if n[each].sum() < 10]
        else:
            assert min(row.numerator, row.denominator - row.numerator) >= 10
            known, totals = [*known, top, bottom], [*totals, row.numerator, row.denominator]
    assert small and len(known) > 12
    for count in np.unique(small, axis=0).astype(float):
        assert -linprog(-count, A_eq=np.array(known, float), b_eq=totals).fun > 9.99


def test_curves_use_rounded_counts_of_the_groups_shown():
    table = cohorts.screening(
        {"A": 0.3, "B": 0.3, "C": 0.3}, patients={"A": 2003, "B": 301, "C": 21}
    )
    release = Release(
        clinfair.audit(table, outcome="event", score="risk", threshold=0.3, groups="gender"), 10
    )
    rates = release.at_thresholds("gender", np.array([0.2, 0.4, 0.9999]))
    caught = rates.tpr["A"] * table.query("gender == 'A'").event.sum()
    assert (
        set(rates.index.get_level_values("group"))
        == set(release.calibration("gender").group)
        == {"A"}
    )
    assert (caught.iloc[:2].round(6) % 5 == 0).all() and np.isnan(caught.iloc[2])


def test_sizes_do_not_give_a_lone_patient_away():
    counts = {name: dict.fromkeys(["tp", "fn", "fp", "tn"], 25) for name in "AB"}
    counts["C"] = {"tp": 1, "fn": 0, "fp": 0, "tn": 0}
    release = released(cohorts.from_counts(counts, attribute="group"), "group")
    assert sorted(release.size("group", name)[0] for name in "ABC") == ["100", "hidden", "hidden"]


def test_another_threshold_never_rests_on_one_patient():
    risk, who = np.r_[np.linspace(0, 0.4, 160), np.full(60, 0.8)], np.r_[np.arange(160), [-1] * 60]
    table = pd.DataFrame({"risk": risk, "who": who, "event": who % 2})
    result = clinfair.audit(table, outcome="event", score="risk", threshold=0.2, patient="who")
    tpr = Release(result, 10).at_thresholds("all", np.array([0.3, 0.6])).tpr
    assert tpr.isna().tolist() == [False, True]


@pytest.mark.parametrize(
    ("metric", "halved"),
    [("auc", {"auc_margin": 0.025}), ("calibration_gap", {"calibration_margin": 0.01})],
)
def test_half_the_audit_s_margin_needs_four_times_the_rows(metric, halved):
    table, asked = cohorts.screening({"A": 0.3}), {"score": "risk", "threshold": 0.3}
    usual, strict = (
        Release(clinfair.audit(table, outcome="event", **asked, **margin), 10).rows_needed(metric)
        for margin in ({}, halved)
    )
    assert strict == pytest.approx(4 * usual)


def test_an_empty_count_needs_only_one_other_to_cover_it():
    sizes = {"A": 500, "B": 50, "C": 200, "D": 0}
    counts = {name: {"tp": n, "fn": n, "fp": 30, "tn": 90} for name, n in sizes.items()}
    shown = released(cohorts.from_counts(counts, attribute="group"), "group").groups.loc["group"]
    assert shown.events.to_dict() == {"A": True, "B": False, "C": True, "D": False}
