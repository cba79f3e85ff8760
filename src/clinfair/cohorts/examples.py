"""Invented patients for teaching the criteria."""

from collections.abc import Mapping

import numpy as np
import pandas as pd
from scipy.special import expit, logit, ndtri

CELLS = {"tp": (1, 1), "fn": (1, 0), "fp": (0, 1), "tn": (0, 0)}


def from_counts(counts: Mapping[str, Mapping[str, int]], attribute: str = "gender") -> pd.DataFrame:
    """Expand each group's confusion table into a row for each patient.

    Args:
        counts: For each group, its ``tp``, ``fn``, ``fp`` and ``tn``.
        attribute: The name of the group column. The others are ``event`` and ``flagged``.

    Example:
        >>> from_counts({"Women": dict(tp=1, fn=0, fp=1, tn=0)})
          gender  event  flagged
        0  Women      1        1
        1  Women      0        1
    """
    rows = []
    for group, cells in counts.items():
        if set(cells) != set(CELLS) or any(n < 0 or n != int(n) for n in cells.values()):
            raise ValueError(
                f"{group!r} has the counts {cells}. Give tp, fn, fp and tn, each 0, 1, 2, ..."
            )
        for cell, (event, flagged) in CELLS.items():
            rows += [(group, event, flagged)] * int(cells[cell])
    table = pd.DataFrame(rows, columns=[attribute, "event", "flagged"])
    return table.astype({attribute: pd.CategoricalDtype(list(counts))})


def screening(
    base_rates: Mapping[str, float],
    *,
    patients: int | Mapping[str, int] = 1_000,
    auc: float | Mapping[str, float] = 0.85,
    visits: float = 1,
    likeness: float = 0.7,
    attribute: str = "gender",
    seed: int = 0,
) -> pd.DataFrame:
    """Simulate a screening test whose true properties are known.

    The ``marker`` is normal with standard deviation 1. Its mean is 0 without the event, and
    √2 Φ⁻¹(AUC) with it. The ``risk`` is the true probability of the event, given the marker
    and the group, so it is calibrated in every group.

    Args:
        base_rates: Each group's probability of the event.
        patients: The number of patients in every group, or in each.
        auc: How well the marker separates the outcomes in every group, or in each.
        visits: The mean number of rows for a patient. Most have few, and some have many.
        likeness: The share of the variation behind outcome and marker that stays with a patient.
        attribute: The name of the group column.
        seed: The same seed gives the same table.

    Returns:
        The columns ``patient``, the attribute, ``event``, ``marker`` and ``risk``.
    """
    groups = list(base_rates)
    base_rate = _for_each(groups, "base_rates", base_rates, 0, 1)
    separation = np.sqrt(2) * ndtri(_for_each(groups, "auc", auc, 0, 1))
    sizes = _for_each(groups, "patients", patients, 0, np.inf).astype(int)
    if not (visits >= 1 and 0 <= likeness <= 1):
        raise ValueError(
            f"Got {visits=} and {likeness=}. Use 1 or more visits, and 0 to 1 for likeness."
        )

    rng = np.random.default_rng(seed)
    patient = np.arange(sizes.sum()).repeat(rng.geometric(1 / visits, sizes.sum()))
    group = np.arange(len(groups)).repeat(sizes)[patient]
    lasting, passing = (
        rng.normal(size=(2, sizes.sum()))[:, patient],
        rng.normal(size=(2, len(patient))),
    )
    liability, noise = np.sqrt(likeness) * lasting + np.sqrt(1 - likeness) * passing
    event = liability < ndtri(base_rate)[group]
    shift = separation[group]
    marker = noise + shift * event
    return pd.DataFrame(
        {
            "patient": patient,
            attribute: pd.Categorical.from_codes(group, groups),
            "event": event.astype(int),
            "marker": marker,
            "risk": expit(logit(base_rate)[group] + shift * marker - shift**2 / 2),
        }
    )


def _for_each(
    groups: list[str], name: str, setting: float | Mapping[str, float], above: float, below: float
) -> np.ndarray:
    given = setting if isinstance(setting, Mapping) else dict.fromkeys(groups, setting)
    if (
        not groups
        or set(given) != set(groups)
        or not all(above < v < below for v in given.values())
    ):
        raise ValueError(
            f"{name}={setting} must give each of {groups} a value above {above} and below {below}."
        )
    return np.array([given[group] for group in groups])
