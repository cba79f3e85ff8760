"""Choose which totals to hide, so that no small count can be found from those that are shown."""

import numpy as np
from scipy.optimize import linprog
from scipy.sparse import csr_array, eye_array, hstack

from clinfair.progress import when_slow

CELLS_A_ROUND = 500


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
        enough = totals[:, kind] + lacking[:, kind]
        cells, unsafe, together = counts[:, kind], lacking[:, kind] > 0, True
        for group in when_slow(unsafe.nonzero()[0], "Hiding small counts", int(unsafe.sum())):
            while unsafe[group]:
                # One table that fits often clears many groups, so try them all while that pays.
                tried, shown = unsafe.nonzero()[0] if together else [group], (~hidden).nonzero()[0]
                cells, pins = _most(members[tried], enough[tried], members[shown], cells)
                cleared = unsafe & (members @ cells > enough - 1e-6)
                if len(tried) == 1 and not cleared[group]:
                    hidden[min(shown[pins], key=lambda other: totals[other].sum())] = True
                unsafe, together = unsafe & ~cleared, together and cleared.sum() > 1
    return hidden


def _most(
    targets: csr_array, enough: np.ndarray, shown: csr_array, start: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Find cells with the same shown totals that raise the targets most, and the limiting totals.

    The best table leaves most cells empty. So solve for those that ``start`` fills, and add any
    others that would help, until none would (column generation).
    """
    totals, count, used = (shown @ start).round(), len(enough), start != 0
    while True:
        # The unknowns are the cells, and then each target's count, which earns nothing past enough.
        size = used.sum()
        fit = linprog(
            np.r_[np.zeros(size), -np.ones(count)],
            A_ub=hstack([-targets[:, used], eye_array(count)]),
            b_ub=np.zeros(count),
            A_eq=hstack([shown[:, used], csr_array((len(totals), count))]),
            b_eq=totals,
            bounds=np.c_[np.zeros(size + count), np.r_[np.full(size, np.inf), enough]],
            options={"presolve": False},  # it takes far longer than it saves
        )
        gain = fit.eqlin.marginals @ shown - fit.ineqlin.marginals @ targets
        helpful = ((gain > 1e-7) & ~used).nonzero()[0]
        if not len(helpful) or -fit.fun > enough.sum() - 1e-7:
            cells = np.zeros(len(start))
            cells[used] = fit.x[:size]
            return cells, abs(fit.eqlin.marginals) > 1e-9
        used[helpful[np.argsort(-gain[helpful], kind="stable")[:CELLS_A_ROUND]]] = True
