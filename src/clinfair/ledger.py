"""The numbers that the three works print, and ours beside them.

Each recording function returns its rows. In a notebook it also leaves them in the cell's output,
unseen, where the build collects them.
"""

from collections.abc import Mapping
from decimal import Decimal
from difflib import get_close_matches
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike
from scipy.special import stdtrit

from clinfair.locations import DATA

MIME = "application/vnd.clinfair.ledger+json"
COLUMNS = ["id", "published", "ours", "low", "high", "basis", "verdict"]
WORKS = {
    "primer": "Cavallo",
    "aggression": "Wang et al.",
    "admissions": "Lett et al.",
    "mimic_intersections": "Lett et al.",
}


@cache
def _read() -> pd.DataFrame:
    def read(name: str) -> pd.DataFrame:
        return pd.read_csv(DATA / "published" / f"{name}.csv", dtype={"value": "str"})

    numbers = [read(name).assign(work=work) for name, work in WORKS.items()]
    table = pd.concat([*numbers, read("findings").assign(value="1")]).set_index("id")
    return table.assign(printed=table.value, value=table.value.astype(float))


def published() -> pd.DataFrame:
    """Give every published value, indexed by id. ``printed`` is the value as the work rounds it."""
    return _read().copy()


def recomputed(ours: Mapping[str, float]) -> pd.DataFrame:
    """Record arithmetic on printed numbers. A row agrees if it rounds to what was printed."""
    rows = []
    for key, value in ours.items():
        verdict = _verdict(_could_round_to(key, value, value))
        rows.append(_row(key, "recomputed", verdict, ours=float(value)))
    return _record(rows)


def simulated(draws: Mapping[str, ArrayLike] | pd.DataFrame, basis: str) -> pd.DataFrame:
    """Record values from fresh cohorts or trials. A row agrees if the paper's is in its range.

    Args:
        draws: For each id, its value in each cohort. An undefined value is left out.
        basis: ``fitted``, ``informed`` or ``predicted``.

    Returns:
        ``ours`` is the mean. ``low`` to ``high`` is Student's 95% prediction interval for one more
        cohort, so it is wider when there are few.
    """
    rows = []
    for key, given in draws.items():
        values = pd.Series(given, dtype=float).dropna()
        if len(values) < 2:
            raise ValueError(f"{key!r} has {len(values)} defined values, and a range needs two.")
        reach = stdtrit(len(values) - 1, 0.975) * values.std() * np.sqrt(1 + 1 / len(values))
        limits = (0, 1) if values.between(0, 1).all() else (-np.inf, np.inf)
        low, high = np.clip([values.mean() - reach, values.mean() + reach], *limits).tolist()
        verdict = _verdict(_could_round_to(key, low, high))
        rows.append(_row(key, _basis(basis), verdict, ours=values.mean(), low=low, high=high))
    return _record(rows)


def findings(holds: Mapping[str, ArrayLike] | pd.DataFrame, basis: str) -> pd.DataFrame:
    """Record findings stated in words. A row agrees if it holds in most cohorts."""
    rows = []
    for key, given in holds.items():
        held = np.asarray(given, dtype=bool)
        note = f"holds in {held.sum()} of {held.size}"
        rows.append(
            _row(key, _basis(basis), _verdict(held.mean() > 0.5), ours=held.mean(), note=note)
        )
    return _record(rows)


def not_checkable(reasons: Mapping[str, str]) -> pd.DataFrame:
    """Record values that we cannot check, each with the reason."""
    return _record([_row(key, None, "not checkable", note=why) for key, why in reasons.items()])


def _source(key: str) -> pd.Series:
    if key not in _read().index:
        near = get_close_matches(key, _read().index, n=1, cutoff=0)
        raise ValueError(f"No published value has the id {key!r}. The nearest is {near[0]!r}.")
    return _read().loc[key]


def _could_round_to(key: str, low: float, high: float) -> bool:
    printed = Decimal(_source(key).printed)
    half_a_digit = 0.5 * 10.0 ** int(printed.as_tuple().exponent) + 1e-12
    return low - half_a_digit <= float(printed) <= high + half_a_digit


def _basis(basis: str) -> str:
    if basis not in ("fitted", "informed", "predicted"):
        raise ValueError(f"basis={basis!r} must be 'fitted', 'informed' or 'predicted'.")
    return basis


def _verdict(agrees: bool) -> str:
    return "agrees" if agrees else "disagrees"


def _row(key: str, basis: str | None, verdict: str, **values: Any) -> dict[str, Any]:
    if "ours" in values and not np.isfinite(values["ours"]):
        raise ValueError(f"Our value for {key!r} is {values['ours']}. Record it as not_checkable.")
    known = {"id": key, "published": float(_source(key).value), "basis": basis, "verdict": verdict}
    return known | values


def _record(rows: list[dict[str, Any]]) -> pd.DataFrame:
    from IPython import get_ipython
    from IPython.display import display

    if get_ipython() is not None:
        display({MIME: {"rows": rows}, "text/plain": ""}, raw=True)
    return pd.DataFrame(rows, columns=COLUMNS).set_index("id")
