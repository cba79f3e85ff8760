"""Check a table of predictions, and read it into plain arrays."""

from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from difflib import get_close_matches
from numbers import Real

import numpy as np
import pandas as pd

from clinfair.groups import MISSING, label

YES = {"1", "1.0", "true", "yes", "y"}
NO = {"0", "0.0", "false", "no", "n"}
NAME_THE_EVENT = "Say which value is the event with event=, or recode the column as 1 and 0."
PASS_A_SCORE = (
    "A flag is yes or no. If these are scores, pass the column as score= with a threshold=."
)


@dataclass(frozen=True)
class Predictions:
    """The audited rows, in rising order of score where there is one."""

    rows: np.ndarray  # positions in the caller's table
    outcome: np.ndarray
    flag: np.ndarray
    score: np.ndarray | None
    patient: np.ndarray  # 0, 1, 2, ... with none skipped

    @property
    def has_risks(self) -> bool:
        """Whether the scores can be read as probabilities."""
        return self.score is not None and self.score[0] >= 0 and self.score[-1] <= 1


def examples(values: Iterable[object], most: int = 6) -> str:
    """List a few values for an error message."""
    shown = [repr(label(value)) for value, _ in zip(values, range(most + 1), strict=False)]
    return ", ".join(shown[:most]) + (", ..." if len(shown) > most else "")


def column(table: pd.DataFrame, name: object, role: str) -> pd.Series:
    """Fetch the column that the argument `role` names."""
    if name is None or isinstance(name, set):
        raise ValueError(f"{role}={name!r} names no column. Use one of {examples(table, 20)}.")
    if not isinstance(name, str | int):
        raise ValueError(
            f"{role}= takes a column's name, not a {type(name).__name__}: separate arrays can "
            "fall out of step. Add it to the table with table.assign(...), and pass its name."
        )
    if name not in table.columns:
        names = {str(known).casefold(): known for known in table.columns}
        near = get_close_matches(str(name).casefold(), names, n=1)
        fix = f"Did you mean {names[near[0]]!r}?" if near else f"Use one of {examples(table, 20)}."
        raise ValueError(f"The table has no column {name!r}, given as {role}=. {fix}")
    if isinstance(table[name], pd.DataFrame):
        raise ValueError(f"The table has more than one column called {name!r}. Rename or drop one.")
    return table[name]


def read_yes_no(values: pd.Series, advice: str, event: object = None) -> np.ndarray:
    """Read a column with two values as 1 and 0, and its blanks as NaN."""
    codes, distinct = values.array.factorize()
    # A few hundred spellings are enough to show that a column is not a yes or a no.
    words = [meaning(value) for value in distinct[:200]]
    found = set(words) - {MISSING}
    yes = "1" if event is None else meaning(event)
    if event is None and not found <= {"0", "1"}:
        raise ValueError(f"Column {values.name!r} holds {examples(distinct)}. {advice}")
    if len(found) > 2 or len(distinct) > len(words):
        raise ValueError(
            f"Column {values.name!r} holds {examples(distinct)}, but an outcome has two values. "
            f"Make a column that is true for an event, such as table[{values.name!r}] == {event!r}."
        )
    if yes not in found and not found | {yes} <= {"0", "1"}:
        raise ValueError(
            f"Column {values.name!r} never holds {event!r}. Pass one of {examples(distinct)} "
            "as event=."
        )
    meanings = [np.nan if word == MISSING else float(word == yes) for word in words]
    return np.array([*meanings, np.nan])[codes]  # a blank's code is -1


def meaning(value: object) -> str:
    """Write any way of saying yes as 1, and of saying no as 0."""
    word = label(value).casefold()
    return "1" if word in YES else "0" if word in NO else word


def read_score(values: pd.Series) -> np.ndarray:
    """Read a column of finite numbers, and its blanks as NaN."""
    numbers = values
    if not pd.api.types.is_numeric_dtype(values):
        values = values.astype("str").str.strip().replace("", None)
        numbers = pd.to_numeric(values, errors="coerce")
    score = numbers.to_numpy(dtype=float, na_value=np.nan)
    odd = ~np.isfinite(score)
    if odd.any() and (unreadable := odd & values.notna().to_numpy()).any():
        raise ValueError(
            f"Column {values.name!r} holds {examples(values[unreadable].unique())}, but a score "
            "is a finite number. Correct those values, or pass a yes/no column as flag=."
        )
    return score


def read_patient(values: pd.Series) -> np.ndarray:
    """Number the patients, with NaN for a blank identifier."""
    if not pd.api.types.is_numeric_dtype(values):
        values = values.astype("str").str.strip().replace("", None)
    codes = pd.factorize(values)[0]
    return np.where(codes < 0, np.nan, codes)


def _close_up(numbers: np.ndarray) -> np.ndarray:
    """Renumber the patients, in case dropping rows has removed some."""
    numbers = numbers.astype(np.intp)
    return (np.bincount(numbers) > 0).cumsum()[numbers] - 1


def _require_one_rule(flag: str | None, score: str | None, threshold: object) -> None:
    if flag is not None and threshold is not None:
        raise ValueError(
            f"flag={flag!r} and threshold={threshold!r} both say who is flagged. Drop one."
        )
    if flag is None and score is None:
        raise ValueError("Say who is flagged: pass score= with threshold=, or flag=.")
    if flag is None and not (isinstance(threshold, Real) and np.isfinite(float(threshold))):
        raise ValueError(
            f"Column {score!r} needs a threshold that is a number, not {threshold!r}. "
            "With threshold=0.2, for example, scores of 0.2 or more are flagged."
        )


def complete_rows(columns: Sequence[tuple[object, np.ndarray]], drop_missing: bool) -> np.ndarray:
    """Find the rows that have a value in every column."""
    complete = np.ones(len(columns[0][1]), dtype=bool)
    for name, values in columns:
        blank = np.isnan(values)
        if blank.any() and not drop_missing:
            raise ValueError(
                f"Column {name!r} is missing in {blank.sum():,} of {len(blank):,} rows, first at "
                f"position {blank.argmax()}. Fill them in, or pass drop_missing=True to leave "
                "those rows out."
            )
        complete &= ~blank
    if not complete.any():
        names = examples(name for name, _ in columns)
        raise ValueError(f"No row has a value in each of {names}. Check how the table was made.")
    return complete.nonzero()[0]


def read_predictions(
    table: pd.DataFrame,
    *,
    outcome: str,
    score: str | None,
    threshold: float | None,
    flag: str | None,
    patient: str | None,
    event: object,
    drop_missing: bool,
) -> Predictions:
    """Read the named columns, or raise a ValueError that says what is wrong with them."""
    names = {"outcome": outcome, "score": score, "flag": flag, "patient": patient}
    given = {
        role: column(table, name, role)
        for role, name in names.items()
        if name is not None or role == "outcome"
    }
    _require_one_rule(flag, score, threshold)
    readers: dict[str, Callable[[pd.Series], np.ndarray]] = {
        "outcome": lambda values: read_yes_no(values, NAME_THE_EVENT, event),
        "flag": lambda values: read_yes_no(values, PASS_A_SCORE),
        "score": read_score,
        "patient": read_patient,
    }
    read = {role: readers[role](values) for role, values in given.items()}
    rows = complete_rows([(names[role], values) for role, values in read.items()], drop_missing)
    if score is not None:
        rows = rows[read["score"][rows].argsort()]
    kept = {role: values[rows] for role, values in read.items()}
    if threshold is not None:
        # In 32 bits, 0.7 is stored as 0.69999999, and a score of 0.7 must still be flagged.
        dtype = given["score"].dtype
        is_32_bit = getattr(dtype, "numpy_dtype", dtype) == np.dtype("float32")
        kept["flag"] = kept["score"] >= (np.float32(threshold) if is_32_bit else threshold)
    return Predictions(
        rows=rows,
        outcome=kept["outcome"].astype(bool),
        flag=kept["flag"].astype(bool),
        score=kept.get("score"),
        patient=np.arange(len(rows)) if patient is None else _close_up(kept["patient"]),
    )
