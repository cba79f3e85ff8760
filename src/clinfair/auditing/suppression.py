"""Choose which totals to hide, so that no small count can be found from those that are shown."""

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csr_array, eye_array, hstack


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
        total, enough = totals[:, kind], totals[:, kind] + lacking[:, kind]
        unsafe, together = lacking[:, kind].nonzero()[0], True
        while len(unsafe):
            # One table that fits often clears many groups, so try them together while that pays.
            tried, shown = unsafe if together else unsafe[:1], (~hidden).nonzero()[0]
            cells, pins = _most(members[tried], enough[tried], members[shown], total[shown])
            safe = members[unsafe] @ cells > enough[unsafe] - 1e-6
            if len(tried) == 1 and not safe[0]:
                hidden[min(shown[pins], key=lambda other: totals[other].sum())] = True
            unsafe, together = unsafe[~safe], together and safe.sum() > 1
    return hidden


def _most(
    targets: csr_array, enough: np.ndarray, shown: csr_array, totals: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Find cells that fit the totals and raise the targets most, and the totals that limit them."""
    # The unknowns are the cells, and then each target's count, which earns nothing past enough.
    count, cells = targets.shape
    fit = linprog(
        np.r_[np.zeros(cells), -np.ones(count)],
        A_ub=hstack([-targets, eye_array(count)]),
        b_ub=np.zeros(count),
        A_eq=hstack([shown, csr_array((len(totals), count))]),
        b_eq=totals,
        bounds=np.c_[np.zeros(cells + count), np.r_[np.full(cells, np.inf), enough]],
    )
    return fit.x[:cells], abs(fit.eqlin.marginals) > 1e-9
