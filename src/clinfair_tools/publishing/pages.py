"""Turn an executed notebook into the page that Jupyter Book renders."""

import base64
import html
import json
from collections.abc import Iterator
from itertools import groupby
from pathlib import Path

import nbformat
import vl_convert
from nbformat import NotebookNode
from nbformat.v4 import new_code_cell, new_markdown_cell, new_notebook

from clinfair import ledger
from clinfair.page import VEGA_LITE
from clinfair_tools.publishing.contents import BuildError
from clinfair_tools.publishing.markup import directive, to_myst

UNSEEN = {"parameters", "injected-parameters", "remove-cell"}
EXERCISE, SOLUTION = "### Exercise: ", "#### Solution"
STILL_WIDTH = 560


def tags(cell: NotebookNode) -> list[str]:
    return list(cell.metadata.get("tags", []))


class Page:
    """Write one chapter, and its pictures, into the staging folder."""

    def __init__(self, target: Path) -> None:
        self.target = target
        self.exercises = self.pictures = 0

    def write(self, executed: NotebookNode) -> None:
        self.target.parent.mkdir(parents=True, exist_ok=True)
        source = [cell for cell in executed.cells if "injected-parameters" not in tags(cell)]
        cells = []
        for is_solution, run in groupby(enumerate(source, 1), lambda c: "solution" in tags(c[1])):
            converted = [new for number, cell in run for new in self._numbered(number, cell)]
            cells += self._folded(converted) if is_solution else converted
        # The rest of the metadata is papermill's, and holds this computer's paths.
        metadata = {key: executed.metadata[key] for key in ("kernelspec", "language_info")}
        nbformat.write(new_notebook(cells=cells, metadata=metadata), self.target)

    def _numbered(self, number: int, cell: NotebookNode) -> list[NotebookNode]:
        try:
            return list(self._convert(cell))
        except BuildError as error:
            raise BuildError(f"{self.target.name}, cell {number}: {error}") from error

    def _convert(self, cell: NotebookNode) -> Iterator[NotebookNode]:
        if UNSEEN & set(tags(cell)):
            return
        if "exercise" in tags(cell):
            yield new_markdown_cell(self._exercise(cell.source))
        elif cell.cell_type == "markdown":
            yield new_markdown_cell(to_myst(cell.source.removeprefix(SOLUTION)))
        elif cell.cell_type == "code":
            yield from self._code(cell)

    def _exercise(self, source: str) -> str:
        heading, _, body = source.partition("\n")
        if not heading.startswith(EXERCISE):
            raise BuildError(f"an exercise must start with {EXERCISE!r} and a title.")
        self.exercises += 1
        label = f"{self.target.stem}-exercise-{self.exercises}"
        return directive("exercise", heading.removeprefix(EXERCISE), to_myst(body), label=label)

    def _folded(self, cells: list[NotebookNode]) -> list[NotebookNode]:
        label = f"{self.target.stem}-exercise-{self.exercises}"
        start = new_markdown_cell(directive("solution-start", label, class_="dropdown"))
        return [start, *cells, new_markdown_cell(directive("solution-end", ""))]

    def _code(self, cell: NotebookNode) -> Iterator[NotebookNode]:
        """Lift prose and figures out of the outputs, so that they read as the page's own."""
        pieces = [new_code_cell(cell.source, metadata={"tags": tags(cell)})]
        for output in cell.outputs:
            data, about = output.get("data", {}), output.get("metadata", {}).get("clinfair", {})
            if output.get("name") == "stderr":
                raise BuildError(f"it wrote a warning:\n{output.text}")
            if ledger.MIME in data or about.get("role") == "caption":
                continue
            if about.get("role") == "prose":
                pieces.append(new_markdown_cell(to_myst(data["text/markdown"])))
            elif about.get("role") == "figure":
                pieces.append(new_markdown_cell(self._figure(output, about)))
            elif about.get("role") == "file":
                self.target.with_name(about["name"]).write_text(about["text"], encoding="utf-8")
                pieces.append(new_markdown_cell("{{download}}`{label} <{name}>`".format(**about)))
            elif any(mime.startswith("image/") for mime in data):
                raise BuildError("a figure has no caption or alt text. Pass it to page.show().")
            else:
                if pieces[-1].cell_type == "markdown":
                    # The site skips a cell with no source, and its outputs with it.
                    pieces.append(new_code_cell(cell.source, metadata={"tags": ["remove-input"]}))
                pieces[-1].outputs.append(output)
        yield from (p for p in pieces if p.get("outputs") or "remove-input" not in tags(p))

    def _figure(self, output: NotebookNode, about: dict[str, str]) -> str:
        self.pictures += 1
        name = f"{self.target.stem}-figure-{self.pictures}"
        picture = self.target.with_name(f"{name}.png")
        options = {"name": name, "alt": about["alt"]}
        if VEGA_LITE not in output.data:
            picture.write_bytes(base64.b64decode(output.data["image/png"]))
            width = f"{output.metadata['image/png']['width']}px"
            return directive(
                "figure", picture.name, to_myst(about["caption"]), width=width, **options
            )
        # The still picture stays wherever scripts do not run; explorable.js replaces it.
        spec = output.data[VEGA_LITE]
        still = json.dumps(spec).replace('"width": "container"', f'"width": {STILL_WIDTH}')
        picture.write_bytes(vl_convert.vegalite_to_png(still, scale=2))
        carrier = f'<div class="explorable" data-spec="{html.escape(json.dumps(spec))}"></div>'
        body = f"{to_myst(about['caption'])}\n\n{carrier}"
        return directive("figure", picture.name, body, **options)
