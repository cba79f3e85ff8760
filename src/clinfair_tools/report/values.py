"""Read a column's values as people type them. What could mean two things is refused."""

import re

import numpy as np
import pandas as pd

from clinfair.auditing.predictions import examples, meaning
from clinfair.groups import MISSING, label
from clinfair_tools.reading import tidy

MOST_GROUPS = 50
# These stand for "no value" in every column but a group's, where NA or None may be a name.
BLANKS = ["", "na", "n/a", "#n/a", "nan", "null", "none", "-", ".", "?"]
NUMBER = r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?"
THOUSANDS = r"[+-]?[1-9]\d{{0,2}}(\{0}\d{{3}})+"


def text(column: pd.Series, blanks: list[str] = BLANKS) -> pd.Series:
    """Strip each value, and make any of the usual marks for "no value" a blank."""
    stripped = column.astype("str").str.strip()
    return stripped.mask(stripped.str.lower().isin(blanks))


def yes_no(column: pd.Series, event: str | None, advice: str) -> pd.Series:
    """Prepare an outcome or flag, which must hold both of its two values and no other."""
    typed = text(column, [mark for mark in BLANKS if mark != "none"])  # as in Fall or None
    typed = typed.str.replace(r"^(-?\d+)[.,]0*$", r"\1", regex=True)
    spellings = typed.value_counts().head(200)
    meanings = spellings.index.map(meaning)
    commonest = spellings.groupby(meanings).sum().nlargest(2).index
    stray = typed.notna() & ~typed.isin(spellings.index[meanings.isin(commonest)])
    _refuse(typed, stray, f"is a third value, where two are allowed. {advice}")
    if len(commonest) < 2:
        raise ValueError(
            f"Column {column.name!r} holds only {examples(spellings.index) or 'blanks'}, so there "
            "is nothing to compare. If a blank means no, write 0 or no in those cells."
        )
    if event is None and set(commonest) != {"0", "1"}:
        raise ValueError(f"Column {column.name!r} holds {examples(spellings.index)}. {advice}.")
    return typed


def numbers(column: pd.Series, decimal: str | None = None) -> pd.Series:
    """Read numbers with a decimal point or comma, and percentages as proportions."""
    # In 32 bits, 0.19 is a little under 0.19, so such scores are read from their text.
    if column.dtype in ("float64", "int64") and not np.isinf(column).any():
        return column
    typed = text(column)
    plain = (
        typed.str.lower().str.replace("[\\s\u00a0\u202f']", "", regex=True).str.replace("−", "-")
    )
    percent = plain.str.endswith("%").fillna(False).astype(bool)
    plain = plain.str.removesuffix("%")
    mark = decimal or _decimal_mark(plain)
    other = {".": ",", ",": "."}[mark]
    grouped = plain.str.fullmatch(THOUSANDS.format(other) + rf"(\{mark}\d*)?")
    plain = plain.mask(grouped, plain.str.replace(other, "")).str.replace(",", ".")
    # Moving the point in the text makes 7% the very same number as 0.07.
    plain = plain.mask(percent, plain + "e-2")
    _refuse(typed, plain.notna() & ~plain.str.fullmatch(NUMBER), "is not a number. Correct it")
    values = plain.astype("double[pyarrow]").astype(float)
    if percent.any():
        _refuse(typed, ~percent & (values.abs() > 1), "has no % sign, as other rows do. Add it")
    return values


def _decimal_mark(plain: pd.Series) -> str:
    if not plain.str.contains(",", regex=False).any():
        return "."
    for mark in ",.":
        last = plain[plain.str.contains(rf"\{mark}[^.,]*$").fillna(False).astype(bool)]
        if not last.str.fullmatch(THOUSANDS.format(mark)).all():
            return mark
    unclear = plain.str.contains(",", regex=False).fillna(False).astype(bool)
    _refuse(
        plain, unclear, "may have a decimal comma or thousands. Give --decimal , or --decimal ."
    )
    return "."


def _refuse(column: pd.Series, faulty: pd.Series, problem: str) -> None:
    if faulty.any():
        row, value = faulty.idxmax(), column[faulty].iloc[0]
        raise ValueError(f"In column {column.name!r}, row {row}: {value[:40]!r} {problem}.")


def groups(column: pd.Series) -> tuple[pd.Series, list[str]]:
    """Merge labels that differ only by case, spaces or a last full stop, and name them."""
    codes, found = pd.factorize(column, sort=isinstance(column.dtype, pd.CategoricalDtype))
    too_many = ValueError(
        f"Column {column.name!r} has over {MOST_GROUPS} distinct values, such as "
        f"{examples(found, 2)}. Merge them, or cut a measurement into bands. If it identifies "
        "patients, give it as --patient."
    )
    if len(found) > 20 * MOST_GROUPS:
        raise too_many
    spellings = pd.DataFrame(
        {"typed": [tidy(label(value)) or MISSING for value in found]}, dtype="str"
    )
    spellings["rows"] = np.bincount(codes[codes >= 0], minlength=len(found))
    plain = spellings.typed.str.normalize("NFKC")
    spellings["key"] = plain.str.casefold().str.replace(" ", "").str.rstrip(".")
    ranked = spellings.groupby(["key", "typed"], as_index=False).rows.sum()
    commonest = ranked.sort_values("rows", ascending=False, kind="stable").drop_duplicates("key")
    names = spellings.key.map(commonest.set_index("key").typed)
    if len(commonest) > MOST_GROUPS:
        raise too_many
    if len(commonest) > 10 and commonest.rows.median() < 2:
        raise ValueError(f"Most groups in {column.name!r} have one row, so it may identify people.")
    ordered = isinstance(column.dtype, pd.CategoricalDtype) and column.cat.ordered
    order = list(dict.fromkeys([*(names if ordered else sorted(names, key=_naturally)), MISSING]))
    places = np.array([*map(order.index, names), order.index(MISSING)])
    merged = sorted(set(names[names.duplicated()]) - {MISSING})
    return pd.Series(pd.Categorical.from_codes(places[codes], order), column.index), merged


def _naturally(name: str) -> list[tuple[int, str]]:
    """Sort '9 to 19' before '20 to 29'."""
    return [
        (len(digits), digits + rest) if digits else (99, rest)
        for digits, rest in re.findall(r"(\d*)(\D*)", name.casefold())
    ]
