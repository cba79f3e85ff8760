"""The commands and their options. Each imports its work late, so that --help is quick."""

import re
from collections.abc import Iterator
from contextlib import contextmanager
from enum import StrEnum
from pathlib import Path
from typing import Annotated, NoReturn

import typer

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)

FILE = "If the file is misread"
Encoding = Annotated[str | None, typer.Option(help="Such as cp1250.", rich_help_panel=FILE)]
Sep = Annotated[str | None, typer.Option(help="Such as ';' or tab.", rich_help_panel=FILE)]
HeaderRow = Annotated[int | None, typer.Option(help="Counting from 1.", rich_help_panel=FILE)]
Sheet = Annotated[str | None, typer.Option(help="A workbook's sheet.", rich_help_panel=FILE)]


class Profile(StrEnum):
    quick = "quick"
    full = "full"


@app.callback()
def main() -> None:
    """Tools for the book Fair to Whom?"""


@app.command(no_args_is_help=True)
def init(
    folder: Annotated[Path, typer.Argument(help="Where to put it. Nothing there is overwritten.")],
) -> None:
    """Copy the book's notebooks and pages into a folder, to run, change and build."""
    with _explained():
        from clinfair_tools.copying import copy_book

        typer.echo("\n".join(copy_book(folder)))


@app.command()
def build(
    chapters: Annotated[
        list[str] | None,
        typer.Argument(help="Run only these chapters, each by number or part of its file name."),
    ] = None,
    profile: Annotated[
        Profile, typer.Option(help="full has more trials and draws, and makes the published site.")
    ] = Profile.quick,
    mimic: Annotated[
        Path | None,
        typer.Option(help="A folder of MIMIC files, for a private site in _build/mimic."),
    ] = None,
    definition: Annotated[
        str, typer.Option(help="With --mimic: corrected or authors.")
    ] = "corrected",
) -> None:
    """Run the notebooks that have changed, then build the site in _build/html."""
    with _explained(extra="book"):
        from clinfair_tools.publishing.build import build_book, build_mimic

        what = Path.cwd(), profile.value, chapters or []
        site = build_mimic(*what, mimic, definition) if mimic else build_book(*what)
        site = site.relative_to(Path.cwd())
    typer.echo(f"Built the {profile.value} profile. To read it, run:")
    typer.echo(f"  python -m http.server --bind 127.0.0.1 --directory {site}")


@app.command()
def pdf(
    out: Annotated[Path, typer.Option(help="The file to write.")] = Path("_build/book.pdf"),
    browser: Annotated[
        str | None, typer.Option(help="Chromium's or Chrome's program, if it is not found.")
    ] = None,
) -> None:
    """Print the site that `build` made as one PDF."""
    with _explained(extra="pdf"):
        from clinfair_tools.printing import print_book

        print_book(Path("_build/html"), out, browser)
    typer.echo(f"Wrote {out}.")


@app.command(no_args_is_help=True)
def audit(
    file: Annotated[Path, typer.Argument(help="CSV, TSV, Excel or Parquet: a row a prediction.")],
    outcome: Annotated[str, typer.Option(help="The column that says what happened.")],
    group: Annotated[list[str], typer.Option(help="A column of groups; repeat it for more.")],
    score: Annotated[str | None, typer.Option(help="The column of risk scores.")] = None,
    threshold: Annotated[str | None, typer.Option(help="Flag from this score: 0.2 or 20%.")] = None,
    flag: Annotated[str | None, typer.Option(help="A yes/no column, if no threshold.")] = None,
    patient: Annotated[
        str | None, typer.Option(help="Needed if patients have several rows.")
    ] = None,
    event: Annotated[str | None, typer.Option(help="The outcome's value, if not 1 or yes.")] = None,
    reference: Annotated[
        list[str] | None, typer.Option(help="Such as race=White; by default the largest group.")
    ] = None,
    primary: Annotated[
        str,
        typer.Option(
            help="The summary's criterion. Also equal-opportunity, predictive-parity, "
            "demographic-parity, calibration, or one rate such as fpr."
        ),
    ] = "equalised-odds",
    min_count: Annotated[int, typer.Option(min=0, help="Hide counts of fewer people.")] = 10,
    drop_missing: Annotated[
        bool, typer.Option("--drop-missing", help="Leave out rows with no outcome or score.")
    ] = False,
    out: Annotated[Path, typer.Option(help="The report to write.")] = Path("report.html"),
    csv: Annotated[Path | None, typer.Option(help="Also write the rates here.")] = None,
    decimal: Annotated[str | None, typer.Option(help="'.' or ','.", rich_help_panel=FILE)] = None,
    encoding: Encoding = None,
    sep: Sep = None,
    header_row: HeaderRow = None,
    sheet: Sheet = None,
) -> None:
    """Audit a file of predictions, and write a report that is safe to pass on."""
    if not all("=" in pair for pair in reference or []):
        _fail("--reference takes a column and a group, as in --reference race=White.")
    with _explained():
        from clinfair_tools.reading import Layout
        from clinfair_tools.report import write_report

        headline = write_report(
            file,
            out,
            outcome=outcome,
            groups=group,
            score=score,
            threshold=threshold,
            flag=flag,
            patient=patient,
            event=event,
            reference=dict(pair.split("=", 1) for pair in reference or []),
            primary=primary,
            min_count=min_count,
            drop_missing=drop_missing,
            csv=csv,
            decimal=decimal,
            layout=Layout(encoding, sep, header_row, sheet),
        )
    typer.echo(f"{headline}\nWrote {out}" + f" and {csv}" * bool(csv) + ".")


@app.command()
def assign(
    out: Annotated[Path, typer.Option(help="The course's folder. Nothing in it is overwritten.")],
    roster: Annotated[
        Path | None, typer.Option(help="A class list with an id column. Each gets their own data.")
    ] = None,
    masters: Annotated[
        Path | None, typer.Option(help="A folder of your own master notebooks.")
    ] = None,
    only: Annotated[
        list[str] | None, typer.Option(help="An assignment's number or part of its name.")
    ] = None,
    encoding: Encoding = None,
    sep: Sep = None,
    header_row: HeaderRow = None,
    sheet: Sheet = None,
) -> None:
    """Make the assignments: copies to hand out in student/, and all else in instructor/."""
    with _explained(extra="course"):
        from clinfair_tools import course
        from clinfair_tools.reading import Layout

        layout = Layout(encoding, sep, header_row, sheet)
        typer.echo("\n".join(course.assign(out, roster, masters, only, layout)))


@app.command()
def grade(
    submissions: Annotated[Path, typer.Argument(help="A folder or zip of notebooks and zips.")],
    assignments: Annotated[Path, typer.Option(help="The folder that `assign` wrote.")],
    out: Annotated[Path, typer.Option(help="The gradebook to write.")] = Path("grades.csv"),
    timeout: Annotated[float, typer.Option(min=1, help="Seconds for each submission.")] = 120,
    memory: Annotated[float, typer.Option(min=0.5, help="GiB for each submission.")] = 2,
    jobs: Annotated[
        int | None, typer.Option(min=1, help="Submissions at once; by default one for each core.")
    ] = None,
) -> None:
    """Grade submissions. This runs students' code as you, and is no sandbox."""
    with _explained(extra="course"):
        from clinfair_tools import course
        from clinfair_tools.course.sitting import Limits

        limits = Limits(float(timeout), float(memory))
        typer.echo("\n".join(course.grade(submissions, assignments, out, limits, jobs)))


@contextmanager
def _explained(extra: str | None = None) -> Iterator[None]:
    """Turn what a user can mend into a message, with no traceback."""
    try:
        yield
    except ModuleNotFoundError as error:
        from clinfair_tools.extras import install_command

        _fail(f"This needs {error.name}. To install it, run:\n  {install_command(extra)}")
    except (ValueError, OSError) as error:
        # The package names its arguments as Python does.
        _fail(
            re.sub(
                r"\b(outcome|event|group|score|threshold|flag|patient)=(?!\w)", r"--\1", str(error)
            )
        )


def _fail(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(1)
