"""Ways of drawing random values that the simulators share."""

import numpy as np
from numpy.typing import ArrayLike


def partly(cause: ArrayLike, share: float, rng: np.random.Generator) -> np.ndarray:
    """Draw values that owe this share of their variance to a standard normal cause."""
    cause = np.asarray(cause)
    return np.sqrt(share) * cause + np.sqrt(1 - share) * rng.normal(size=cause.shape)


def balanced(
    chance: np.ndarray, rng: np.random.Generator, within: np.ndarray | None = None
) -> np.ndarray:
    """Draw 1 or 0 with each chance, so that the total is within one of its expected value.

    With `within`, that also holds in each of those groups.
    """
    order = rng.permutation(len(chance))
    if within is not None:
        order = order[within[order].argsort(kind="stable")]
    happens = np.empty(len(chance), dtype=int)
    happens[order] = np.diff(np.floor(rng.random() + chance[order].cumsum()), prepend=0)
    return happens
