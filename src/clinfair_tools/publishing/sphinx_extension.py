"""Keep the site free of other hosts, and cite in the book's style. _config.yml loads this."""

import shutil
from dataclasses import dataclass, field
from importlib.metadata import version
from pathlib import Path
from typing import Any

import vl_convert
from sphinx.application import Sphinx
from sphinxcontrib.bibtex.plugin import register_plugin
from sphinxcontrib.bibtex.style.referencing import BracketStyle, PersonStyle
from sphinxcontrib.bibtex.style.referencing.author_year import AuthorYearReferenceStyle

from clinfair_tools import files


@dataclass
class RoundBrackets(AuthorYearReferenceStyle):
    bracket_textual: BracketStyle = field(default_factory=lambda: BracketStyle("(", ")"))
    person: PersonStyle = field(default_factory=lambda: PersonStyle(other=" et al."))


def choose_scripts(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Load Vega only where it is needed, and drop Thebe, which would call another host."""
    if 'class="explorable"' in context.get("body", ""):
        app.add_js_file("vega-bundle.js", type="module")
        app.add_js_file("explorable.js", type="module")
    context["script_files"][:] = [
        script
        for script in context["script_files"]
        if "thebe" not in f"{script.filename} {script.attributes.get('body', '')}".lower()
    ]


def mend_bibliography(
    app: Sphinx, page: str, template: str, context: dict[str, Any], doctree: object
) -> None:
    """Docutils gives entries a role that ARIA has withdrawn, so their list seems empty."""
    if "body" in context:
        context["body"] = context["body"].replace('role="doc-biblioentry"', 'role="listitem"')


def write_vega(app: Sphinx, error: Exception | None) -> None:
    """Bundling takes seconds, so keep the bundle beside the site for the next build."""
    if error is None and app.builder.format == "html":
        kept = Path(app.outdir).with_name(f"vega-{version('vl-convert-python')}.js")
        if not kept.exists():
            files.write(kept, vl_convert.javascript_bundle())  # type: ignore[call-arg]
        shutil.copy(kept, Path(app.outdir, "_static", "vega-bundle.js"))


def setup(app: Sphinx) -> dict[str, bool]:
    register_plugin("sphinxcontrib.bibtex.style.referencing", "round_brackets", RoundBrackets)
    app.connect("html-page-context", choose_scripts, priority=900)
    app.connect("html-page-context", mend_bibliography)
    app.connect("build-finished", write_vega)
    return {"parallel_read_safe": True, "parallel_write_safe": True}
