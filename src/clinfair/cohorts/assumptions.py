"""Read a simulator's settings from data/, and check the keywords that adjust them."""

from numbers import Real

import numpy as np
import pandas as pd

from clinfair.locations import DATA

MOST_PATIENTS = 2_000_000


def settings(cohort: str) -> pd.DataFrame:
    """Load a simulator's settings, each with its ``basis``: published, fitted or assumed.

    Args:
        cohort: The name of the function that uses them, such as ``"aggression"``.

    Returns:
        A table indexed by ``setting`` and ``level``. Edit its ``value`` and pass it to the
        simulator to try other assumptions.
    """
    table = pd.read_csv(DATA / cohort / "settings.csv").fillna({"level": "", "note": ""})
    return table.set_index(["setting", "level"])


def values(cohort: str, edited: pd.DataFrame | None = None) -> dict[str, pd.Series]:
    """Give each setting's values by level, from an edited table or else the stored one."""
    table = settings(cohort) if edited is None else edited
    grouped = table.value.groupby("setting", sort=False)
    return {str(name): rows.droplevel("setting") for name, rows in grouped}


def check_strengths(**strengths: float) -> None:
    """Refuse anything that cannot multiply a mechanism's effect."""
    for name, strength in strengths.items():
        if not (isinstance(strength, Real) and 0 <= float(strength) < np.inf):
            raise ValueError(f"{name}={strength!r} must be 0 or more: 0 is off, and 1 the default.")


def size(n_patients: int | None, values: dict[str, pd.Series]) -> int:
    """Give the number of patients asked for, or else the one in the settings."""
    n = int(values["patients"].item()) if n_patients is None else n_patients
    if not (isinstance(n, int | np.integer) and 1 <= n <= MOST_PATIENTS):
        raise ValueError(f"n_patients={n!r} must be a whole number from 1 to {MOST_PATIENTS:,}.")
    return n
