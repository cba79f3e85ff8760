"""Refit the rows of settings.csv that are marked fitted. Run it with `make refit`.

Each round simulates fresh cohorts, and nudges every fitted setting to shrink the error in its own
target. The result is the mean over the later rounds. The targets are the cohort's size, the
overall ROC-AUC, PR-AUC, TPR and FPR, and the 24 single-attribute FPRs. Nothing else is read.
"""

from pathlib import Path

import numpy as np
import pandas as pd
from scipy.special import logit
from sklearn.metrics import average_precision_score

from clinfair import cohorts, ledger
from clinfair.groups import MISSING
from clinfair.studies import aggression as study

ROUNDS, SETTLING_ROUNDS, COHORTS = 16, 6, 6
FIRST_SEED = 1_000  # the book's cohorts have lower seeds
PAPER = ledger.published().value
EVENTS = PAPER["camh.outcome.incident.observation_days"]
DAYS = EVENTS + PAPER["camh.outcome.no_incident.observation_days"]
GROUP_FPRS = study.published().value.xs("fpr", level="metric").loc[study.ATTRIBUTES]
# The setting that moves each attribute's FPRs, and how far to move it for a unit of log-odds.
LEVERS = {
    "race_ethnicity": ("rating.race_ethnicity", 0.3),
    "gender": ("rating.gender", 0.3),
    "admission_mode": ("severity.admission_mode", 0.3),
    "housing": ("severity.housing", 0.35),
}


def match_size(settings: pd.DataFrame, seeds: range) -> None:
    wards = [cohorts.aggression(seed, settings=settings) for seed in seeds]
    days, events = np.mean([(len(ward), ward.event.sum()) for ward in wards], axis=0)
    nudge(settings, "stays_on", "", 0.9 * np.log(DAYS / days))
    nudge(settings, "risk", "intercept", 1.8 * np.log((EVENTS / DAYS) / (events / days)))


def match_model(settings: pd.DataFrame, seeds: range) -> None:
    tests = study.scored_cohorts(seeds, jobs=-1, settings=settings)
    rates = pd.concat(study.audited(test).rates for test in tests)
    rates = rates.groupby(["metric", "attribute", "group"])[["numerator", "denominator"]].sum()
    ours = rates.numerator / rates.denominator
    auc, tpr, fpr = (ours[metric, "all", "all"] for metric in ["auc", "tpr", "fpr"])
    pr_auc = np.mean([average_precision_score(test.event, test.score) for test in tests])
    errors = (logit(GROUP_FPRS) - logit(ours["fpr"].clip(lower=0.002))).dropna()
    overall = logit(1 - PAPER["camh.test.specificity"]) - logit(fpr)
    print(f"AUC {auc:.3f}  PR-AUC {pr_auc:.3f}  TPR {tpr:.3f}  FPR {fpr:.4f}", end="  ")
    print(f"error in group FPRs {(GROUP_FPRS - ours['fpr']).abs().mean():.4f}", flush=True)

    nudge(settings, "forest", "event_weight", 0.35 * overall, relative=True)
    nudge(settings, "risk", "slope", 5 * (PAPER["camh.test.roc_auc"] - auc), relative=True)
    too_blunt = np.log(PAPER["camh.test.pr_auc"] / pr_auc) + np.log(PAPER["camh.test.tpr"] / tpr)
    nudge(settings, "risk", "ceiling", 0.5 * (too_blunt - 0.6 * overall), relative=True)
    for attribute, (lever, step) in LEVERS.items():
        error = errors[attribute] - overall
        shared = np.average(
            error, weights=rates.numerator["fpr"][attribute].drop(MISSING)[error.index]
        )
        for group in error.index:
            nudge(settings, lever, group, step * (error[group] - shared))
        # If all who answered are flagged too often, more of the flagged must leave it blank.
        if ("missing_severity", attribute) in settings.index:
            nudge(settings, "missing_severity", attribute, -1.5 * shared)
    for group, error in (errors["citizenship"] - overall).items():
        nudge(settings, "missing_severity", group, -error)


def nudge(settings: pd.DataFrame, name: str, level: str, by: float, relative: bool = False) -> None:
    row = settings.index.get_loc((name, level))
    assert settings.basis.iloc[row] == "fitted", f"{name} {level} is not marked fitted"
    value, by = settings.value.iloc[row], np.clip(by, -0.6, 0.6)
    settings.iloc[row, settings.columns.get_loc("value")] = (
        value * np.exp(by) if relative else value + by
    )


def fit(settings: pd.DataFrame) -> pd.DataFrame:
    settings = settings.assign(value=settings.start.fillna(settings.value))
    history = []
    for first in range(FIRST_SEED, FIRST_SEED + ROUNDS * COHORTS, COHORTS):
        seeds = range(first, first + COHORTS)
        match_model(settings, seeds)
        for _ in range(2):
            match_size(settings, seeds[:2])
        history.append(settings.value.copy())
    settings["value"] = np.mean(history[SETTLING_ROUNDS:], axis=0)
    for _ in range(2):
        match_size(settings, range(FIRST_SEED, FIRST_SEED + 20))
    return settings.round({"value": 3})


if __name__ == "__main__":
    fit(cohorts.settings("aggression")).to_csv(
        Path(__file__).with_name("settings.csv"), float_format="%g"
    )
