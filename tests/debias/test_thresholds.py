import numpy as np
import pandas as pd
import pytest
from sklearn.base import clone
from sklearn.exceptions import NotFittedError

import clinfair
from clinfair import GroupThresholds

SCORES = [0.1, 0.2, 0.3, 0.4, 0.9, 0.5, 0.6, 0.7, 0.8, 0.9]
OUTCOMES = [0, 0, 0, 0, 1] * 2
WHO = pd.DataFrame({"group": ["A"] * 5 + ["B"] * 5})


def test_a_case_counted_by_hand():
    # At 0.5, four of eight quiet rows are flagged, all in B. Each group should have two.
    rule = GroupThresholds().fit(SCORES, OUTCOMES, WHO)
    assert rule.target_ == 0.5
    assert rule.thresholds_.to_dict("list") == {
        "threshold": [0.3, 0.7],
        "rate": [0.5, 0.5],
        "rows": [4, 4],
    }
    assert rule.predict(SCORES, WHO).tolist() == [0, 0, 1, 1, 1] * 2
    assert rule.predict([0.6], WHO.tail(1)).tolist() == [0]


@pytest.mark.parametrize("metric", ["fpr", "tpr", "flag_rate"])
def test_the_rate_is_equal_on_new_patients(metric):
    def draw(seed):
        rng = np.random.default_rng(seed)
        table = pd.DataFrame(
            {"a": rng.choice(["P", "Q", None], 60_000), "b": np.arange(60_000) % 2}
        )
        table["event"] = rng.random(60_000) < 0.3
        shift = table.event + table.a.isna() * table.b - (table.a == "P")
        return table.assign(score=10 * rng.normal(shift))  # scores need not be risks

    old, new = draw(0), draw(1)
    rule = clone(GroupThresholds(metric, target=0.3)).fit(old.score, old.event, old[["a", "b"]])
    new["flag"] = rule.predict(new.score, new[["b", "a"]])
    result = clinfair.audit(new, outcome="event", flag="flag", groups=["a", "b"])
    assert result.rate(metric, "a × b").estimate.tolist() == pytest.approx([0.3] * 6, abs=0.035)


def test_tied_scores_are_treated_alike_and_the_rate_reached_is_reported():
    who = pd.DataFrame({"group": ["A"] * 10})
    rule = GroupThresholds(target=0.3).fit([1] * 6 + [2] * 4, [0] * 10, who)
    assert rule.thresholds_.loc["A"].tolist() == [2, 0.4, 10]


def test_a_group_too_small_for_the_target_is_named():
    with pytest.warns(UserWarning, match="too few rows without the event in 'A', 'B'"):
        rule = GroupThresholds(target=0.05).fit(SCORES, OUTCOMES, WHO)
    assert rule.predict(SCORES, WHO).tolist() == OUTCOMES


@pytest.mark.parametrize(
    ("settings", "outcomes", "message"),
    [
        ({"equalise": "ppv"}, OUTCOMES, "must be one of"),
        ({"target": 5}, OUTCOMES, "between 0 and 1"),
        ({"threshold": 0.95}, OUTCOMES, "nothing to equalise"),
        ({"equalise": "tpr"}, [1] + [0] * 9, "no events in 'B'"),
        ({}, [1, 2] * 5, "Recode"),
        ({}, pd.Series(OUTCOMES).iloc[::-1], "different indexes"),
    ],
)
def test_bad_input_is_named(settings, outcomes, message):
    with pytest.raises(ValueError, match=message):
        GroupThresholds(**settings).fit(SCORES, outcomes, WHO)


def test_no_rule_is_an_error():
    with pytest.raises(NotFittedError):
        GroupThresholds().predict(SCORES, WHO)
    with pytest.raises(ValueError, match="'C' had no rows"):
        GroupThresholds().fit(SCORES, OUTCOMES, WHO).predict([1], pd.DataFrame({"group": ["C"]}))
