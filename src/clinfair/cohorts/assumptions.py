"""Read a simulator's settings from data/."""

import pandas as pd

from clinfair.locations import DATA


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
