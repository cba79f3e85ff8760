"""Choose which totals to hide, so that no small count can be found from those that are shown."""

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csr_array


def hide(members: csr_array, counts: np.ndarray, lacking: np.ndarray) -> np.ndarray:
    """Say which groups to hide. A group's counts are shown or hidden together.

    A small count is safe when the shown totals would also fit a table in which it is not small.
    Finding the most that it could be is a linear programme, and covers every chain of
    subtractions. While that is too little, the smallest group that pins it down is hidden too.

    Args:
        members: For each group (down), 1 in each cell (across) that it includes.
        counts: For each cell (down), its count of each kind, such as flagged and not flagged.
        lacking: For each group and kind, how far its count is below the minimum, or 0.
    """
    totals = members @ counts
    hidden = lacking.sum(axis=1) > 0
    for kind in range(counts.shape[1]):
        total, could_be = totals[:, kind], totals[:, kind].astype(float)
        for group in lacking[:, kind].nonzero()[0]:
            enough = total[group] + lacking[group, kind]
            while could_be[group] < enough - 1e-6:
                shown = (~hidden).nonzero()[0]
                cells, pins = _most(members[[group]], members[shown], total[shown], enough)
                # Any table that fits also answers for the other groups.
                could_be = np.maximum(could_be, members @ cells)
                if could_be[group] < enough - 1e-6:
                    hidden[min(shown[pins], key=lambda other: totals[other].sum())] = True
    return hidden


def _most(
    target: csr_array, shown: csr_array, totals: np.ndarray, enough: float
) -> tuple[np.ndarray, np.ndarray]:
    """Find cells that fit the totals and make the target largest, and the totals that limit it."""
    wanted = target.toarray()
    fit = linprog(-wanted[0], A_ub=wanted, b_ub=[enough], A_eq=shown, b_eq=totals)
    return fit.x, abs(fit.eqlin.marginals) > 1e-9
