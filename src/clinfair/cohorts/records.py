"""Simulated coded histories, in which the order of events matters. They describe nobody real.

    gender ─────────┐
    life events ────┴──> true risk ──> crisis
        └───────────┬──> recorded history
    contact ────────┘

Gender decides which orders matter. Contact decides how much of a life is written down, and
nothing else. Gender, contact and life events are drawn independently of each other.
"""

import numpy as np
import pandas as pd
from scipy.special import expit

from clinfair.cohorts import assumptions

NOTHING = -1  # fills the places after a life's last event


def histories(
    seed: int = 0,
    *,
    n_patients: int | None = None,
    order: float = 1,
    settings: pd.DataFrame | None = None,
) -> pd.DataFrame:
    """Simulate coded histories and later mental health crises, with one row for each patient.

    With one seed, changing the ``recorded`` settings changes nothing but ``history``.

    Args:
        seed: The same seed gives the same table.
        n_patients: The number of patients; by default 10,000.
        order: How far the order of events changes risk: 0 turns it off, and 2 doubles it.
        settings: An edited copy of ``cohorts.settings("histories")``.

    Returns:
        ``patient``, ``gender``, ``contact``, ``history`` (a tuple of the recorded codes, oldest
        first, which may be empty) and the label ``event``. Two more are for study only:
        ``life``, which holds every event whether recorded or not, and ``true_risk``.
    """
    assumptions.check_strengths(order=order)
    values = assumptions.values("histories", settings)
    size = assumptions.size(n_patients, values)
    for level, chance in values["recorded"].items():
        if not 0 <= chance <= 1:
            raise ValueError(f"The setting recorded, {level} is {chance}. It must be from 0 to 1.")

    rng = np.random.default_rng(seed)
    gender, contact = (_category(values[name], size, rng) for name in ("gender", "contact"))
    lives = _lives(values, size, rng)
    true_risk = expit(_from_counts(lives, values) + order * _from_order(lives, gender, values))
    chances = values["recorded"][contact.categories].to_numpy()[contact.codes]
    recorded = rng.random(lives.shape) < chances[:, None]
    codes = values["code"].index.tolist()
    return pd.DataFrame(
        {
            "patient": np.arange(size),
            "gender": gender,
            "contact": contact,
            "history": _named(np.where(recorded, lives, NOTHING), codes),
            "event": (rng.random(size) < true_risk).astype(int),
            "life": _named(lives, codes),
            "true_risk": true_risk,
        }
    )


def _category(shares: pd.Series, size: int, rng: np.random.Generator) -> pd.Categorical:
    drawn = rng.choice(len(shares), size, p=shares / shares.sum())
    return pd.Categorical.from_codes(drawn, shares.index.tolist())


def _lives(values: dict[str, pd.Series], size: int, rng: np.random.Generator) -> np.ndarray:
    """Draw a row of code numbers for each patient, oldest first."""
    fewest, most = values["events"][["fewest", "most"]].astype(int)
    lengths = rng.integers(fewest, most + 1, size)
    events = rng.integers(len(values["code"]), size=(size, most))
    return np.where(np.arange(most) < lengths[:, None], events, NOTHING)


def _from_counts(lives: np.ndarray, values: dict[str, pd.Series]) -> np.ndarray:
    effects = np.where(lives == NOTHING, 0, values["code"].to_numpy()[lives])
    return values["intercept"].item() + effects.sum(axis=1)


def _from_order(
    lives: np.ndarray, gender: pd.Categorical, values: dict[str, pd.Series]
) -> np.ndarray:
    """A pair adds to the log-odds in one order, and takes as much away in the other."""
    places = np.arange(1, lives.shape[1] + 1)
    latest = {  # 0 if it never happened
        code: ((lives == number) * places).max(axis=1)
        for number, code in enumerate(values["code"].index)
    }
    total = np.zeros(len(lives))
    for group in ["all", *gender.categories]:
        applies = True if group == "all" else gender == group
        for pair, effect in values.get(f"order.{group}", pd.Series()).items():
            first, second = (latest[code] for code in str(pair).split(" > "))
            total += effect * np.sign(second - first) * (applies & (first > 0) & (second > 0))
    return total


def _named(rows: np.ndarray, codes: list[str]) -> list[tuple[str, ...]]:
    return [tuple([codes[number] for number in row if number != NOTHING]) for row in rows.tolist()]
