"""How often the report's summary establishes a gap in a model that has none."""

import numpy as np
import pandas as pd
from joblib import Parallel, delayed
from scipy import special

import clinfair

# Patients, mean visits each, and the intercept of the log-odds of an event.
DESIGNS = {
    "20,000 patients": (20_000, 1, -1.5),
    "1,500 patients": (1_500, 1, -1.5),
    "5,000 patients, rare event": (5_000, 1, -4),
    "2,000 patients, three visits each": (2_000, 3, -1.5),
}
SHARES = {"race": [0.5, 0.2, 0.15, 0.1, 0.05], "gender": [0.55, 0.42, 0.03], "age": [0.25] * 4}


def accused(design, seed):
    """Audit three attributes and one crossing, none of which has any effect."""
    (patients, visits, intercept), rng = DESIGNS[design], np.random.default_rng(seed)
    people = pd.DataFrame({name: rng.choice(len(p), patients, p=p) for name, p in SHARES.items()})
    people["illness"] = rng.normal(size=patients)
    table = people.loc[people.index.repeat(1 + rng.poisson(visits - 1, patients))].reset_index()
    risk = special.expit(intercept + table.illness + rng.normal(0, 0.5, len(table)))
    table = table.assign(event=rng.random(len(table)) < risk, flag=risk > risk.quantile(0.75))
    result = clinfair.audit(
        table,
        outcome="event",
        flag="flag",
        groups=list(SHARES),
        intersections=[("race", "gender")],
        patient="index",
    )
    uncorrected = result.gaps[result.gaps.metric.isin(["tpr", "fpr"])]
    return [
        (gaps.verdict == "differs").any() for gaps in (result.planned("tpr", "fpr"), uncorrected)
    ]


if __name__ == "__main__":
    for design in DESIGNS:
        found = np.mean(
            Parallel(-1)(delayed(accused)(design, seed) for seed in range(1_000)), axis=0
        )
        print(f"{design}: {found[0]:.1%} in the summary, {found[1]:.1%} in the exploratory tables")
