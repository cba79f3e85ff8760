"""The part of an audit that may be passed on: no small count, and nothing that gives one away."""

from itertools import pairwise
from math import ceil, floor, log, log10

import numpy as np
import pandas as pd
from scipy.sparse import csr_array, vstack
from scipy.special import ndtri

from clinfair.auditing import intervals, suppression
from clinfair.auditing.result import Audit
from clinfair.groups import ALL, Grouping

# A rate within one of these two sets of rows tells nothing about the other set.
SIDES = {"events": ["tpr", "fnr"], "others": ["fpr"]}
NUMBERS = ["estimate", "low", "high", "numerator", "denominator"]
MOST_CELLS = 20_000


class Release:
    """An audit with its small counts hidden.

    Attributes:
        rates: As in the audit, with no numbers where ``hidden`` is true.
        groups: For each attribute and group, whether its ``events`` and ``others`` are shown.
    """

    def __init__(self, result: Audit, minimum: int) -> None:
        self._result, self.minimum = result, minimum
        self.rounding = max(1, minimum // 2)
        self._groupings = list(result._groupings.values())
        self._sizes = result.rates.set_index(["attribute", "group", "metric"]).denominator
        self.groups = self._choose()
        hidden = ~self._shown(result.rates, "group")
        self.rates = result.rates.assign(hidden=hidden)
        self.rates.loc[hidden, NUMBERS] = np.nan
        # The audit's own notes can quote a score, or say that a count is small.
        self.rates["note"] = np.where(hidden, "hidden", "")

    def gaps(self, rows: pd.DataFrame) -> pd.DataFrame:
        """Keep each gap's verdict and direction, and its size only if both its rates are shown."""
        hidden = ~(self._shown(rows, "group") & self._shown(rows, "reference"))
        safe = rows.assign(
            hidden=hidden, higher=(rows.difference > 0) & (rows.verdict == "differs")
        )
        safe.loc[hidden, rows.filter(regex="^(difference|ratio)").columns] = np.nan
        return safe

    def size(self, attribute: str, group: str) -> tuple[str, float]:
        """Describe a group's number of rows, and give a number that tells no more than that."""
        rows, events = (int(self._sizes[attribute, group, each]) for each in ("prevalence", "tpr"))
        shown = self.groups.loc[(attribute, group)]
        if shown.all():
            return f"{rows:,}", rows
        if shown.any():
            known = events if shown.events else rows - events
            return f"at least {known:,}", known
        # Even a rough size could pin down a neighbour's. The whole table has no neighbour.
        return (f"{rows:,}", rows) if attribute == ALL and rows >= self.minimum else ("hidden", 0)

    def rows_needed(self, metric: str) -> float:
        """Find the rows at which a group like the whole table has its rate within the margin."""
        whole = self.rates.query("attribute == @ALL and metric == @metric").iloc[0]
        rows = self.size(ALL, ALL)[1]
        rarer = min(whole.estimate, 1 - whole.estimate)
        audit = self._result
        own_margins = {"auc": audit.auc_margin, "calibration_gap": audit.calibration_margin}
        reach = own_margins.get(metric, -rarer * log(audit.margin))
        if not reach > 0:
            return np.nan
        # An interval's width falls with the square root of the rows.
        return float(rows * ((whole.high - whole.low) / 2 / reach) ** 2)

    def at_thresholds(self, attribute: str, thresholds: np.ndarray) -> pd.DataFrame:
        """Give the TPR and FPR at other thresholds, from rounded counts, in the groups shown."""
        lines = {}
        for group, score, event, patient in self._scores(attribute):
            rates = {}
            for metric, rows in {"tpr": event, "fpr": ~event}.items():
                own, whose = score[rows], pd.Series(patient[rows])
                lowest, highest = own[~whose.duplicated()], own[~whose.duplicated(keep="last")]
                below, above = lowest.searchsorted(thresholds), _reaching(highest, thresholds)
                rate = self._round(_reaching(own, thresholds)) / max(len(own), 1)
                rates[metric] = np.where(np.minimum(below, above) >= self.minimum, rate, np.nan)
            lines[group] = pd.DataFrame(rates, thresholds).clip(upper=1)
        return pd.concat(lines, names=["group", "threshold"]) if lines else pd.DataFrame()

    def calibration(self, attribute: str, most_bins: int = 8) -> pd.DataFrame:
        """Give observed against mean risk, in bins with plenty of both outcomes, rounded."""
        lines, z = [], float(ndtri((1 + self._result.confidence) / 2))
        for group, score, event, patient in self._scores(attribute):
            new = ~pd.Series(2 * patient + event).duplicated().to_numpy()
            people = [(new & event).cumsum(), (new & ~event).cumsum()]
            for rows in _bins(score, people, max(2 * self.minimum, 10), most_bins):
                events, others = self._round(event[rows].sum()), self._round((~event[rows]).sum())
                observed = intervals.wilson(events / (events + others), events + others, z)
                lines.append((group, round(score[rows].mean(), 3), *map(float, observed)))
        return pd.DataFrame(lines, columns=["group", "mean_risk", "observed", "low", "high"])

    def round_thresholds(self, count: int) -> np.ndarray:
        """Spread thresholds over the events' scores, rounded so that none is anybody's own."""
        data = self._result._data
        if data.score is None or not data.outcome.any():
            return np.array([])
        levels = np.linspace(0, 1, count + 2)[1:-1]
        cuts = np.quantile(data.score[data.outcome], levels)
        spread = np.ptp(cuts) or abs(cuts[0]) or 1
        return np.unique(cuts.round(1 - floor(log10(spread * min(1, 20 / count)))))

    def _choose(self) -> pd.DataFrame:
        data = self._result._data
        index = pd.MultiIndex.from_tuples(
            [(each.attribute, group) for each in self._groupings for group in each.labels]
        )
        kind = 2 * ~data.outcome + ~data.flag  # TP, FN, FP, TN
        patients = np.vstack([_patients(each, kind, data.patient) for each in self._groupings])
        lacking = (self.minimum - patients).clip(min=0)
        if not lacking.any():
            return pd.DataFrame(True, index, list(SIDES))
        members, cell = _cells(self._groupings)
        counts = np.bincount(4 * cell + kind, minlength=4 * members.shape[1]).reshape(-1, 4)
        halves = zip(SIDES, np.hsplit(counts, 2), np.hsplit(lacking, 2), strict=True)
        return pd.DataFrame(
            {side: ~suppression.hide(members, *half) for side, *half in halves}, index
        )

    def _shown(self, rows: pd.DataFrame, column: str) -> np.ndarray:
        sides = self.groups.reindex(pd.MultiIndex.from_frame(rows[["attribute", column]]))
        alone = [
            rows.metric.isin(own).to_numpy() & sides[side].to_numpy(bool)
            for side, own in SIDES.items()
        ]
        return sides.all(axis=1).to_numpy() | alone[0] | alone[1]

    def _scores(self, attribute: str) -> list[tuple[str, np.ndarray, np.ndarray, np.ndarray]]:
        """List the sorted scores, outcomes and patients of each group that has nothing hidden."""
        data, grouping = self._result._data, self._result._groupings[attribute]
        if data.score is None:
            return []
        return [
            (group, data.score[rows], data.outcome[rows], data.patient[rows])
            for code, group in enumerate(grouping.labels)
            if self.groups.loc[(attribute, group)].all()
            for rows in [grouping.codes == code]
        ]

    def _round(self, counts: np.ndarray) -> np.ndarray:
        return self.rounding * np.round(counts / self.rounding)


def _patients(grouping: Grouping, kind: np.ndarray, patient: np.ndarray) -> np.ndarray:
    """Count the distinct patients of each kind in each group, since ten rows may be one person."""
    places = 4 * len(grouping.levels)
    pairs = pd.unique(
        patient.astype(np.int64) * places + 4 * grouping.codes.astype(np.int64) + kind
    )
    return np.bincount(pairs % places, minlength=places).reshape(-1, 4)


def _cells(groupings: list[Grouping]) -> tuple[csr_array, np.ndarray]:
    """Cross all the attributes. Give each group's cells, and each row's cell."""
    cell = np.zeros(len(groupings[0].codes), dtype=np.int64)
    for each in groupings:
        cell = pd.factorize(cell * len(each.levels) + each.codes)[0]
    count = cell.max() + 1
    if count > MOST_CELLS:
        raise ValueError(
            f"The group columns make {count:,} combinations, and the limit is {MOST_CELLS:,}. "
            "Audit fewer columns, or merge some groups."
        )
    example = np.empty(count, dtype=int)
    example[cell] = np.arange(len(cell))
    blocks = [
        csr_array((np.ones(count), (each.codes[example], np.arange(count)))) for each in groupings
    ]
    return vstack(blocks, format="csr"), cell


def _reaching(scores: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    return len(scores) - scores.searchsorted(thresholds)


def _bins(score: np.ndarray, totals: list[np.ndarray], fewest: int, most: int) -> list[slice]:
    """Cut sorted scores into runs that add enough to both running totals, keeping ties whole."""
    each = max(fewest, ceil(min(total[-1] for total in totals) / most))
    edges = [0]
    while edges[-1] < len(score):
        before = [total[edges[-1] - 1] if edges[-1] else 0 for total in totals]
        last = max(total.searchsorted(n + each) for total, n in zip(totals, before, strict=True))
        if last >= len(score):
            break
        edges.append(int(score.searchsorted(score[last], side="right")))
    edges[-1] = len(score)  # what is left over joins the last run
    return [slice(*pair) for pair in pairwise(edges)]
