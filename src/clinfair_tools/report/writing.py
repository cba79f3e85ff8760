"""Write the report. Everything on the page comes through a Release, which hides small counts."""

from collections.abc import Mapping, Sequence
from datetime import date
from importlib.metadata import version
from pathlib import Path

import jinja2
import pandas as pd

from clinfair.auditing.readable import NAMES
from clinfair.auditing.release import Release
from clinfair.groups import ALL
from clinfair.progress import when_slow
from clinfair_tools import files
from clinfair_tools.reading import Layout
from clinfair_tools.report import sections, summary
from clinfair_tools.report.plan import CRITERIA, Findings, Plan, carry_out

TEMPLATES = jinja2.Environment(
    loader=jinja2.PackageLoader("clinfair_tools.report"), autoescape=True
)


def write_report(
    source: str | Path | pd.DataFrame,
    out: str | Path,
    *,
    outcome: str,
    groups: str | Sequence[str],
    score: str | None = None,
    threshold: float | str | None = None,
    flag: str | None = None,
    patient: str | None = None,
    event: str | None = None,
    reference: Mapping[str, str] | None = None,
    primary: str = "equalised-odds",
    min_count: int = 10,
    drop_missing: bool = False,
    csv: str | Path | None = None,
    decimal: str | None = None,
    layout: Layout = Layout(),
) -> str:
    """Audit a file or DataFrame, write one HTML page, and return its headline.

    The options are those of ``clinfair audit``, and bad input raises ``ValueError``.
    """
    names = [groups] if isinstance(groups, str) else list(groups)
    plan = Plan(
        outcome,
        names,
        score,
        threshold,
        flag,
        patient,
        event,
        dict(reference or {}),
        primary,
        drop_missing,
        decimal,
    )
    if not (isinstance(min_count, int) and min_count >= 0):
        raise ValueError(f"--min-count {min_count!r} must be a whole number, and 0 hides nothing.")
    source = source if isinstance(source, pd.DataFrame) else Path(source)
    out, csv = Path(out), Path(csv) if csv else None
    _require_safe_targets(source, out, csv)
    findings = carry_out(source, plan, layout)
    release = Release(findings.result, min_count)
    page, headline = _page(findings, release, plan)
    with files.staged(out) as draft:
        draft.write_text(page, encoding="utf-8")
        if csv:
            files.write(csv, files.spreadsheet(release.rates.drop(columns="hidden")))
    return headline


def _require_safe_targets(source: Path | pd.DataFrame, out: Path, csv: Path | None) -> None:
    for option, target, endings in ("--out", out, (".html", ".htm")), ("--csv", csv, (".csv",)):
        if target and isinstance(source, Path) and files.same(source, target):
            raise ValueError(f"{option} is the file being audited. Give another name.")
        if target and (target.is_dir() or target.suffix.lower() not in endings):
            raise ValueError(f"{option} must name a file that ends in {endings[0]}.")
    if csv and csv.exists():
        with csv.open(encoding="utf-8-sig", errors="replace") as earlier:
            if not "attribute,group,metric".startswith(earlier.read(22)):
                raise ValueError(
                    f"--csv {csv} holds something other than rates. Give another name."
                )


def _page(findings: Findings, release: Release, plan: Plan) -> tuple[str, str]:
    result, metrics = findings.result, CRITERIA[plan.criterion]
    planned, explored = release.gaps(result.planned(*metrics)), release.gaps(result.gaps)
    rows = int(result.rate("prevalence", ALL).denominator.item())
    repeats = findings.patients < rows
    undecided = summary.undecided(planned, release)
    headline = _headline(planned, len(undecided))
    attributes = release.rates.attribute.unique()
    page = TEMPLATES.get_template("report.html").render(
        plan=plan,
        findings=findings,
        release=release,
        headline=headline,
        metrics=" and ".join(NAMES[metric] for metric in metrics),
        comparisons=len(planned),
        rows=release.size(ALL, ALL)[0],
        patients=_roughly(findings.patients) if repeats else None,
        dropped=_dropped(result.dropped, release.minimum),
        who=summary.who(release, plan.groups),
        established=summary.established(planned, release, "visits" if repeats else "people"),
        undecided=undecided,
        similar=summary.similar(planned),
        sections=[
            sections.section(release, explored, name, metrics, name not in [ALL, *plan.groups])
            for name in when_slow(attributes, "Drawing", len(attributes))
        ],
        version=version("clinfair"),
        today=date.today(),
    )
    return page, headline


def _roughly(patients: int) -> str:
    """Rows less patients is the number of repeat visits, which may be small."""
    return f"about {round(patients, 2 - len(str(patients))):,}" if patients >= 100 else "under 100"


def _dropped(rows: int, minimum: int) -> str | None:
    return f"Fewer than {minimum}" if 0 < rows < minimum else f"{rows:,}" if rows else None


def _headline(planned: pd.DataFrame, undecided: int) -> str:
    differing = len(planned[planned.verdict == "differs"].drop_duplicates(["attribute", "group"]))
    if planned.empty:
        return "No comparison was possible, because each attribute has only one group."
    found = (
        f"A gap is established for {differing} group{'s' * (differing > 1)}."
        if differing
        else "No gap is established. That does not show that there is none."
    )
    return (
        found
        + f" The data leave a question open for {undecided} group{'s' * (undecided > 1)}."
        * bool(undecided)
    )
