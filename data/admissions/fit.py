"""Refit the rows of settings.csv that are marked fitted. Run it with `make refit`.

The targets are the published cohort tables and the base forest's AUROC. No ECE or FNR is read.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.metrics import roc_auc_score

from clinfair import cohorts, ledger
from clinfair.groups import CROSS
from clinfair.studies import admissions as study

NAMES = {"adult": "MIMIC-IV", "paediatric": "BCH"}
ROUNDS, FIRST_SEED = 16, 1_000


def counts(cohort: str, attribute: str, scenario: str) -> pd.Series:
    rows = ledger.published().query("metric == 'visits'")
    wanted = (rows.cohort == NAMES[cohort]) & (rows.attribute == attribute)
    return rows[wanted & (rows.scenario == scenario)].set_index("group").value


def rake(start: pd.Series, scenario: str) -> pd.Series:
    """Scale the children's cells until they add up to every published total."""
    cells = start.set_axis(start.index.str.split(CROSS, expand=True))
    for _ in range(100):
        for place, attribute in enumerate(["race", "ethnicity", "gender"]):
            scale = counts("paediatric", attribute, scenario) / cells.groupby(level=place).sum()
            cells *= scale[cells.index.get_level_values(place)].to_numpy()
    return cells.set_axis(start.index)


def fit(settings: pd.DataFrame) -> pd.DataFrame:
    value = settings.start.fillna(settings.value)

    def change(name: str, new: pd.Series) -> None:
        rows = [(name, level) for level in new.index]
        assert (settings.basis[rows] == "fitted").all(), f"{name} is not marked fitted"
        value[rows] = new.to_numpy()

    visits = rake(value["paediatric.visits"], "overall").round()
    visits[visits.idxmax()] += counts("paediatric", "all", "overall").item() - visits.sum()
    change("paediatric.visits", visits)
    change("paediatric.admitted", rake(visits, "admitted"))
    for cohort, name in NAMES.items():
        rates = counts(cohort, "triage_acuity", "admitted") / counts(
            cohort, "triage_acuity", "overall"
        )
        rates = rates.dropna().clip(lower=0.001)
        age = ledger.published().query(f"cohort == '{name}' and metric == 'age_mean'")
        age = age.set_index("scenario").value
        for seed in range(FIRST_SEED, FIRST_SEED + ROUNDS):
            table = cohorts.admissions(cohort, seed, settings=settings.assign(value=value))
            train, test = study.split(table, seed)
            forest = study.model("forest").fit(study.predictors(train), train.admitted)
            auroc = roc_auc_score(test.admitted, forest.predict_proba(study.predictors(test))[:, 1])
            ours = table.groupby("acuity").true_risk.mean().set_axis(rates.index)
            older = age["admitted"] - np.average(table.age, weights=table.true_risk)
            pace = 1 if seed < FIRST_SEED + ROUNDS / 2 else 0.3  # then average out the noise
            errors = {
                "age": 2 * older / value[f"{cohort}.age", "sd"],
                "other": 9 * (value[f"{cohort}.auroc", ""] - auroc),
            }
            change(f"{cohort}.effect", value[f"{cohort}.effect"] + pace * pd.Series(errors))
            effect = f"{cohort}.acuity_effect"
            change(effect, value[effect] + pace * (logit(rates) - logit(ours)))
        print(f"{cohort}: AUROC {auroc:.3f}, rates by acuity {ours.round(3).tolist()}")
    return settings.assign(value=value.round(3))


if __name__ == "__main__":
    fit(cohorts.settings("admissions")).to_csv(
        Path(__file__).with_name("settings.csv"), float_format="%g"
    )
