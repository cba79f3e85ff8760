"""Check a method's inputs, and list the groups that a scenario protects."""

from collections.abc import Sequence
from functools import reduce
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from clinfair.auditing.predictions import examples, read_score, read_yes_no
from clinfair.groups import CROSS, Grouping, by_column, cross

Group = dict[str, str]  # the value that a member has in each of some columns


class UnseenGroupWarning(UserWarning):
    """Some patients belong to a group that had no rows when the method was fitted."""


def protected_columns(attributes: pd.DataFrame, scenario: str) -> list[str]:
    """A scenario is "marginal", "intersectional" or the name of one attribute."""
    _require_table(attributes)
    if scenario in ("marginal", "intersectional"):
        return list(attributes)
    if scenario not in list(attributes):
        raise ValueError(
            f"scenario={scenario!r} must be 'marginal', 'intersectional' or one of the "
            f"attributes: {examples(attributes)}."
        )
    return [scenario]


def cells(attributes: pd.DataFrame, columns: Sequence[str]) -> Grouping:
    """Group rows by every combination of the columns. Every protected group is a set of these."""
    _require_table(attributes)
    if absent := [name for name in columns if name not in attributes]:
        raise ValueError(f"attributes has no column {absent[0]!r}. Pass the columns used in fit().")
    return reduce(cross, [by_column(attributes[name]) for name in columns])


def single_groups(cells: Grouping) -> list[Group]:
    return [
        {column: value}
        for place, column in enumerate(cells.columns)
        for value in dict.fromkeys(level[place] for level in cells.levels)
    ]


def crossed_groups(cells: Grouping) -> list[Group]:
    return [dict(zip(cells.columns, level, strict=True)) for level in cells.levels]


def name(group: Group) -> str:
    return CROSS.join(group.values())


def membership(groups: Sequence[Group], cells: Grouping) -> np.ndarray:
    """Say, with 1 or 0, whether each group (down) includes each cell (across)."""
    crossed = [cell.items() for cell in crossed_groups(cells)]
    inside = [[group.items() <= cell for cell in crossed] for group in groups]
    return np.array(inside, dtype=float).reshape(len(groups), len(crossed))


def require_aligned(attributes: pd.DataFrame, **inputs: Any) -> None:
    """Rows are matched by position, so inputs must agree in length and in any index."""
    for role, values in inputs.items():
        shape = values.shape if hasattr(values, "shape") else np.shape(values)
        if shape[:1] != (len(attributes),):
            raise ValueError(
                f"{role} has shape {shape}, and attributes has {len(attributes):,} rows. "
                "Give each one row for each patient."
            )
        if isinstance(values, pd.Series | pd.DataFrame) and not values.index.equals(
            attributes.index
        ):
            raise ValueError(
                f"{role} and attributes have different indexes, so their rows may be out of step. "
                f"Use {role}.loc[attributes.index]."
            )


def read_outcomes(outcomes: ArrayLike) -> np.ndarray:
    values = _one_column(outcomes, "outcomes")
    return _complete(
        read_yes_no(values, "Recode it with 1 for the event and 0 otherwise."), "outcomes"
    )


def read_scores(scores: ArrayLike) -> np.ndarray:
    return _complete(read_score(_one_column(scores, "scores")), "scores")


def read_risks(scores: ArrayLike) -> np.ndarray:
    risks = read_scores(scores)
    if risks.min() < 0 or risks.max() > 1:
        raise ValueError(
            f"scores run from {risks.min()} to {risks.max()}, but must be probabilities. "
            "Use predict_proba(X)[:, 1], or divide percentages by 100."
        )
    return risks


def _one_column(values: ArrayLike, role: str) -> pd.Series:
    if np.ndim(values) != 1:
        raise ValueError(f"{role} has shape {np.shape(values)}. Pass one column, such as [:, 1].")
    return pd.Series(np.asarray(values), name=role, copy=False)


def _complete(values: np.ndarray, role: str) -> np.ndarray:
    if blanks := np.isnan(values).sum():
        raise ValueError(
            f"{role} is missing in {blanks:,} of {len(values):,} rows. Drop those rows."
        )
    return values


def _require_table(attributes: object) -> None:
    if (
        not isinstance(attributes, pd.DataFrame)
        or attributes.empty
        or not attributes.columns.is_unique
    ):
        raise ValueError(
            "attributes must be a DataFrame with some rows and a distinct column for each "
            "attribute, such as table[['race', 'gender']]."
        )
