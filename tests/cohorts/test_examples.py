import pandas as pd
import pytest

from clinfair import audit, cohorts


def test_counts_come_back_from_the_rows():
    table = cohorts.from_counts({"W": {"tp": 3, "fn": 1, "fp": 2, "tn": 14}})
    assert pd.crosstab(table.event, table.flagged).to_numpy().tolist() == [[14, 2], [1, 3]]
    with pytest.raises(ValueError, match="'W' has the counts"):
        cohorts.from_counts({"W": {"tp": -1, "fn": 1, "fp": 2, "tn": 14}})


def test_screening_has_the_properties_asked_for():
    table = cohorts.screening(
        {"W": 0.1, "M": 0.3}, auc={"W": 0.9, "M": 0.7}, patients=30_000, visits=3
    )
    found = audit(table, outcome="event", score="risk", threshold=0.2, groups="gender").estimates()
    assert found.prevalence.tolist() == pytest.approx([0.1, 0.3], abs=0.01)
    assert found.auc.tolist() == pytest.approx([0.9, 0.7], abs=0.01)
    assert found.ece.max() < 0.01
    assert len(table) / table.patient.nunique() == pytest.approx(3, abs=0.05)


def test_screening_is_seeded_and_checks_its_settings():
    assert cohorts.screening({"W": 0.1}).equals(cohorts.screening({"W": 0.1}))
    assert not cohorts.screening({"W": 0.1}).equals(cohorts.screening({"W": 0.1}, seed=1))
    with pytest.raises(ValueError, match="base_rates"):
        cohorts.screening({"W": 10})


def test_nhanes_extract():
    people = cohorts.nhanes()
    assert len(people) == people.participant.nunique() == 5_014
    assert people.isna().sum()[lambda n: n > 0].to_dict() == {"bmi": 78}
    assert pd.crosstab(people.race, people.gender).loc["Asian"].tolist() == [383, 325]
