"""Real people, from the US National Health and Nutrition Examination Survey."""

import pandas as pd

from clinfair.locations import DATA

RACES = ["White", "Black", "Asian", "Mexican American", "Other Hispanic", "Other or multiracial"]


def nhanes() -> pd.DataFrame:
    """Load the adults of NHANES 2017-18 who have an HbA1c and an answer about diabetes.

    The extract has no survey weights, so it gives no national estimates.

    Returns:
        The columns ``participant``, ``age``, ``gender``, ``race``, ``bmi`` (a few are missing),
        ``hba1c`` (per cent) and ``diagnosed`` (1 if they have been told that they have diabetes).
    """
    categories = {
        "gender": pd.CategoricalDtype(["Women", "Men"]),
        "race": pd.CategoricalDtype(RACES),
    }
    return pd.read_csv(DATA / "nhanes" / "diabetes.csv", dtype=categories)
