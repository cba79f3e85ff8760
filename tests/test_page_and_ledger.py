import pandas as pd
import pytest

from clinfair import ledger, page

PPV = "suicide_attempt_example.gender.men.equalised_odds.ppv_percent"


def test_a_false_claim_stops_the_build_but_not_a_reader(monkeypatch):
    said = []
    monkeypatch.setattr(page, "say", said.append)
    monkeypatch.delenv(page.BUILDING, raising=False)
    page.check(True, "it rains")
    page.check(False, "it snows")
    assert len(said) == 1 and "no longer applies" in said[0] and "it snows" in said[0]
    monkeypatch.setenv(page.BUILDING, "1")
    with pytest.raises(AssertionError, match="it snows"):
        page.check(False, "it snows")


@pytest.fixture
def shown(monkeypatch):
    bundles = []
    monkeypatch.setattr(page, "display", lambda bundle, **_: bundles.append(bundle))
    return bundles


def test_a_negative_number_gets_a_minus_sign_and_nothing_else_does(shown):
    page.say("By -2.5 (-3 to +1), in COVID-19 or [this](09-a.ipynb), with `x = -1` and $y = -1$.")
    assert shown[0]["text/markdown"] == (
        "By −2.5 (−3 to +1), in COVID-19 or [this](09-a.ipynb), with `x = -1` and $y = -1$."
    )


def test_a_table_is_written_in_the_book_s_words(shown):
    rows = pd.DataFrame(
        {"tpr": [0.256, None], "true_gap": [-0.001, -1.0], "n": [1200, 3]}, ["all", "<b>"]
    )
    page.show_table(rows, "Simulated <i>", {"tpr": ".0%", "true_gap": "+.1f"})
    assert [line.split() for line in shown[0]["text/plain"].splitlines()[1:]] == [
        ["TPR", "True", "gap", "N"],
        ["Everybody", "26%", "+0.0", "1,200"],
        ["<b>", "undefined", "−1.0", "3"],
    ]
    assert "<b>" not in shown[0]["text/html"] and "<i>" not in shown[0]["text/html"]
    assert list(rows.index) == ["all", "<b>"]


@pytest.mark.parametrize(
    ("key", "ours", "verdict"),
    [
        (PPV, 29.6, "agrees"),
        (PPV, 29.4, "disagrees"),
        ("camh.test.roc_auc", 0.81204, "agrees"),
        ("camh.test.roc_auc", 0.8121, "disagrees"),  # printed as 0.8120
    ],
)
def test_a_recomputed_value_must_round_to_the_printed_one(key, ours, verdict):
    assert ledger.recomputed({key: ours}).verdict.item() == verdict


def test_ids_are_unique_and_a_wrong_one_is_refused():
    assert ledger.published().index.is_unique
    with pytest.raises(ValueError, match=f"nearest is '{PPV}'"):
        ledger.recomputed({PPV + "s": 30})


def test_a_simulated_value_agrees_when_single_cohorts_could_give_it():
    draws = {"camh.test.tpr": [0.30, 0.32, 0.34, None], "camh.test.f1": [0.30, 0.31, 0.32]}
    rows = ledger.simulated(draws, "predicted")
    assert rows.verdict.tolist() == ["agrees", "disagrees"]
    reach = 4.303 * 0.02 * (4 / 3) ** 0.5
    assert rows.iloc[0][["low", "ours", "high"]].tolist() == pytest.approx(
        [0.32 - reach, 0.32, 0.32 + reach], abs=1e-4
    )
    with pytest.raises(ValueError, match="basis='tuned'"):
        ledger.simulated(draws, "tuned")


def test_a_finding_agrees_when_it_holds_in_most_cohorts():
    holds = {"camh.finding.men_lower_tpr": [True, False], "camh.finding.men_lower_f1": [1, 1, 0, 1]}
    rows = ledger.findings(holds, "predicted")
    assert rows[["published", "ours", "verdict"]].to_numpy().tolist() == [
        [1, 0.5, "disagrees"],
        [1, 0.75, "agrees"],
    ]
