"""Draw a confusion table as a crowd, with one figure for each person."""

from math import ceil

import numpy as np
from matplotlib.axes import Axes
from matplotlib.collections import PathCollection
from matplotlib.patches import Rectangle
from matplotlib.path import Path
from matplotlib.transforms import AffineDeltaTransform

from clinfair.auditing import Audit
from clinfair.plots.style import INK, PALE, WIDTH, axes_or_new, colours, literal

BODY = [(-0.3, 0.42), (-0.3, 0.1), (-0.17, -0.02), (0.17, -0.02), (0.3, 0.1), (0.3, 0.42), (0, 0)]
PERSON = Path.make_compound_path(Path.circle((0, -0.24), 0.18), Path(BODY, closed=True))
FLAGGED = "#fdeeb3"
MOST_PEOPLE = 10_000


def crowd(
    result: Audit, attribute: str | None = None, *, deep: int = 10, ax: Axes | None = None
) -> Axes:
    """Draw each group ``deep`` people deep, boxing the flagged, and greying non-events."""
    events, quiet = result.rate("tpr", attribute), result.rate("fpr", attribute)
    sizes = events.denominator + quiet.denominator
    if sizes.sum() > MOST_PEOPLE:
        raise ValueError(
            f"A crowd holds {MOST_PEOPLE:,} people, not {sizes.sum():,.0f}. Sample them."
        )
    width = ceil(sizes.max() / deep) + 3
    line = 0.27 * width / WIDTH  # a line of text, measured in people
    block = deep + 3.1 * line
    ax = axes_or_new(ax, height=WIDTH * block * len(sizes) / width)
    for place, (group, colour) in enumerate(colours(sizes.index).items()):
        tp, fp = int(events.numerator[group]), int(quiet.numerator[group])
        fn, tn = int(events.denominator[group]) - tp, int(quiet.denominator[group]) - fp
        top, boxed = place * block + 1.4 * line, ceil((tp + fp) / deep)
        end = boxed + 1 + ceil((fn + tn) / deep)
        ax.add_patch(Rectangle((0, top), boxed, deep, fc=FLAGGED, ec=INK, linewidth=0.8))
        _stand(ax, [colour] * tp + [PALE] * fp, 0, top, deep)
        _stand(ax, [colour] * fn + [PALE] * tn, boxed + 1, top, deep)
        ax.text(0, top - 0.35 * line, literal(group), color=colour, weight="bold", fontsize="large")
        below = top + deep + 0.9 * line
        ax.text(0, below, f"Flagged: {tp:,} + {fp:,}")
        ax.text(end, below, f"Not flagged: {fn:,} + {tn:,}", ha="right")
    ax.set(xlim=(-0.01 * width, width - 1), ylim=(block * len(sizes), 0), aspect="equal")
    ax.set_axis_off()
    return ax


def _stand(ax: Axes, shades: list[str], left: float, top: float, deep: int) -> None:
    across, down = np.divmod(np.arange(len(shades)), deep)
    if shades:
        people = PathCollection(
            [PERSON],
            offsets=np.column_stack([left + across, top + down]) + 0.5,
            offset_transform=ax.transData,
            transform=AffineDeltaTransform(ax.transData),  # type: ignore[arg-type]
            facecolors=shades,
            linewidths=0,
            zorder=2,
        )
        ax.add_collection(people, autolim=False)
