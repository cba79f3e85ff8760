"""Show progress, but only for work that turns out to be slow."""

import os
from collections.abc import Iterable
from typing import TypeVar

from tqdm import tqdm

Item = TypeVar("Item")
BUILDING = "CLINFAIR_BUILDING"  # the build sets this environment variable
PATIENCE = 3  # seconds


def when_slow(items: Iterable[Item], what: str, total: int | None) -> Iterable[Item]:
    """Pass the items through, with a progress bar once they have taken a few seconds."""
    quiet = bool(os.environ.get(BUILDING))
    return tqdm(iter(items), what, total, leave=False, delay=PATIENCE, disable=quiet)
