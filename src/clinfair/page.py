"""Put a sentence, table, figure or claim on the page, in JupyterLab and on the site alike."""

import base64
import inspect
import io
import os
import re
from collections.abc import Mapping
from html import escape
from pathlib import Path
from typing import TYPE_CHECKING

import matplotlib.pyplot as plt
import pandas as pd
from IPython.display import display
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from clinfair.auditing import readable
from clinfair.progress import BUILDING

if TYPE_CHECKING:
    from altair import TopLevelMixin

# JupyterLab draws Vega-Lite by itself, with no network, but knows no later label than v5.
VEGA_LITE = "application/vnd.vegalite.v5+json"
DOTS_PER_INCH = 200
SHOWN_PIXELS_PER_INCH = 105
# A hyphen that opens a number. Code and formulas match first, and are left alone.
MINUS = re.compile(r"(`[^`]*`|\$[^$]*\$)|(?<![^\s(])-(?=\d)")


def say(text: str) -> None:
    """Show a paragraph of Markdown. Write it as an f-string, so that its numbers are computed."""
    _markdown(text, "prose")


def check(holds: object, claim: str) -> None:
    """Test a claim that the text makes. A false one stops the build, and only warns a reader."""
    if holds:
        return
    if os.environ.get(BUILDING):
        raise AssertionError(f"The text says that {claim}, but the results do not.")
    say(f"> **The text no longer applies.** It says that {claim}. Your results differ.")


def show(drawing: Figure | Axes, *, caption: str, alt: str) -> None:
    """Show a figure. The caption states its finding, and the alt text describes what is drawn."""
    figure = drawing if isinstance(drawing, Figure) else drawing.get_figure(root=True)
    assert figure is not None
    image = io.BytesIO()
    figure.savefig(image, format="png", dpi=DOTS_PER_INCH, facecolor="white")
    plt.close(figure)
    width = round(figure.get_figwidth() * SHOWN_PIXELS_PER_INCH)
    _captioned("image/png", base64.b64encode(image.getvalue()).decode(), caption, alt, width=width)


def show_table(
    rows: pd.DataFrame | pd.Series, caption: str, style: str | Mapping[str, str] = ".2f"
) -> None:
    """Show a table, under a caption that says what its numbers are and where they come from.

    Args:
        rows: Labels such as ``tpr`` and ``true_risk`` are written out as TPR and True risk.
        caption: Plain text.
        style: A format for the fractional columns, such as ``".1%"``, or one for each by name.
    """
    caption, table = " ".join(caption.split()), readable.for_reading(pd.DataFrame(rows), style)
    html = f'<p class="table-caption">{escape(caption)}</p>{table.to_html(border=0)}'
    display({"text/html": html, "text/plain": f"{caption}\n{table.to_string()}"}, raw=True)


def explore(chart: "TopLevelMixin", *, caption: str, alt: str) -> None:
    """Show an Altair chart with controls. Its data are published, so pass no patient's row."""
    import altair

    with altair.data_transformers.disable_max_rows():
        _captioned(VEGA_LITE, chart.to_dict(), caption, alt)


def attach(path: Path, label: str) -> None:
    """Link to a text file that the notebook wrote. The site will publish the whole file."""
    text = f"[{label}]({path.as_posix()})"
    about = {"role": "file", "name": path.name, "label": label, "text": path.read_text("utf-8")}
    display({"text/markdown": text, "text/plain": text}, raw=True, metadata={"clinfair": about})


def _captioned(mime: str, content: object, caption: str, alt: str, **settings: int) -> None:
    caption, alt = (_minus_signs(" ".join(text.split())) for text in (caption, alt))
    if not (caption and alt):
        raise ValueError("A figure needs both a caption and alt text.")
    about = {"role": "figure", "caption": caption, "alt": alt}
    display(
        {mime: content, "text/plain": alt}, raw=True, metadata={"clinfair": about, mime: settings}
    )
    _markdown(f"**Figure.** {caption}", "caption")


def _markdown(text: str, role: str) -> None:
    text = _minus_signs(inspect.cleandoc(text))
    bundle = {"text/markdown": text, "text/plain": text}
    display(bundle, raw=True, metadata={"clinfair": {"role": role}})


def _minus_signs(text: str) -> str:
    return MINUS.sub(lambda found: found[1] or "−", text)
