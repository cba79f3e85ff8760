"""Simulated patients who have recovered from depression. Every share and effect is invented.

    sex ─────> perinatal period, perimenopause ───────────────────────┐
    gender ──> partner violence, alcohol, job loss, discrimination ───┼──> relapse
               symptoms, earlier episodes, support ───────────────────┘

Gender also shifts the baseline risk and the size of some effects, standing in for circumstances
that the table does not hold. Partner violence makes an injury likelier, but an injury changes
nobody's risk. Sex is as assigned at birth. Intersex variation, age and gender-affirming care are
not modelled.
"""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import expit

from clinfair.cohorts import assumptions
from clinfair.cohorts.assumptions import MOST_PATIENTS

EXPERIENCES = ["partner_violence", "alcohol", "job_loss", "discrimination"]


def relapse(
    seed: int = 0,
    *,
    n_patients: int | Mapping[str, int] = 4_000,
    differences: float = 1,
    settings: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Simulate relapse within a year of recovery from depression, with one row for each patient.

    Args:
        seed: The same seed gives the same table.
        n_patients: The number of patients, or the number of each gender, such as
            ``{"Women": 500, "Gender expansive": 50}``.
        differences: How far the baseline and the effects differ by gender: 0 gives everybody the
            same equation, and 2 doubles the departures from it. The predictors do not change.
        settings: An edited copy of ``cohorts.settings("relapse")``.

    Returns:
        ``patient``, ``sex``, ``gender``, ten predictors and the label ``relapse``. Of the
        predictors, ``symptoms`` and ``support`` are standard scores, ``episodes`` is a count and
        the rest are 0 or 1. ``true_risk`` is for study only and must not be given to a model.
    """
    assumptions.check_strengths(differences=differences)
    values = assumptions.values("relapse", settings)
    rng = np.random.default_rng(seed)
    patients = _patients(_genders(n_patients, values["gender"], rng), values, rng)
    risk = _risk(patients, values, differences)
    return patients.assign(relapse=rng.binomial(1, risk), true_risk=risk)


def _genders(
    n_patients: int | Mapping[str, int], shares: pd.Series, rng: np.random.Generator
) -> pd.Categorical:
    names = shares.index.tolist()
    sizes = list(n_patients.values()) if isinstance(n_patients, Mapping) else [n_patients]
    whole = all(isinstance(size, int | np.integer) and size >= 0 for size in sizes)
    if not (whole and 1 <= sum(sizes) <= MOST_PATIENTS):
        raise ValueError(f"{n_patients=} must be whole numbers, 1 to {MOST_PATIENTS:,} in all.")
    if not isinstance(n_patients, Mapping):
        counts = rng.multinomial(n_patients, shares / shares.sum()).tolist()
    elif unknown := [name for name in n_patients if name not in names]:
        raise ValueError(f"n_patients names {unknown}, but the genders are {names}.")
    else:
        counts = [n_patients.get(name, 0) for name in names]
    codes = np.repeat(np.arange(len(names)), counts)
    return pd.Categorical.from_codes(rng.permutation(codes), names)


def _patients(
    gender: pd.Categorical, values: dict[str, pd.Series], rng: np.random.Generator
) -> pd.DataFrame:
    size = len(gender)

    def by_gender(setting: str) -> np.ndarray:
        return rng.binomial(1, values[setting][gender.categories].to_numpy()[gender.codes])

    female = by_gender("female")
    stages = values["stage"]
    stage = rng.choice(len(stages) + 1, size, p=[*stages, 1 - stages.sum()])
    experiences = {name: by_gender(f"share.{name}") for name in EXPERIENCES}
    injury = values["injury"][["without_violence", "with_violence"]].to_numpy()
    return pd.DataFrame(
        {
            "patient": np.arange(size),
            "sex": pd.Categorical.from_codes(1 - female, pd.Index(["Female", "Male"])),
            "gender": gender,
            "symptoms": rng.normal(size=size),
            "episodes": rng.poisson(values["episodes"].item(), size),
            "support": rng.normal(size=size),
            **{name: female * (stage == code) for code, name in enumerate(stages.index)},
            **experiences,
            "injury": rng.binomial(1, injury[experiences["partner_violence"]]),
        }
    )


def _risk(patients: pd.DataFrame, values: dict[str, pd.Series], differences: float) -> np.ndarray:
    """Add the departures of each patient's gender to the shared log-odds."""
    terms = patients.assign(baseline=1)

    def total(effects: pd.Series) -> np.ndarray:
        return np.asarray(terms[effects.index].to_numpy(float) @ effects.to_numpy())

    log_odds = total(values["effect"])
    for gender in values["gender"].index:
        if (departures := values.get(f"departure.{gender}")) is not None:
            log_odds += differences * (patients.gender == gender).to_numpy() * total(departures)
    return np.asarray(expit(log_odds))
