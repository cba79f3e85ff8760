"""The commands and their options. Each imports its work late, so that --help is quick."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, NoReturn

import typer

app = typer.Typer(add_completion=False, no_args_is_help=True, pretty_exceptions_enable=False)


class Profile(StrEnum):
    quick = "quick"
    full = "full"


@app.callback()
def main() -> None:
    """Tools for the book Fair to Whom?"""


@app.command()
def build(
    chapters: Annotated[
        list[str] | None,
        typer.Argument(help="Run only these chapters, each by number or part of its file name."),
    ] = None,
    profile: Annotated[
        Profile, typer.Option(help="full has more trials and draws, and makes the published site.")
    ] = Profile.quick,
) -> None:
    """Run the notebooks that have changed, then build the site in _build/html."""
    try:
        from clinfair_tools.publishing import BuildError, build_book
    except ModuleNotFoundError as error:
        _fail(f'Building needs {error.name}. In the book\'s folder, run: pip install -e ".[book]"')
    try:
        site = build_book(Path.cwd(), profile.value, chapters or [])
    except BuildError as error:
        _fail(str(error))
    typer.echo(f"Built the {profile.value} profile. To read it, run:")
    typer.echo(
        f"  python -m http.server --bind 127.0.0.1 --directory {site.relative_to(Path.cwd())}"
    )


def _fail(message: str) -> NoReturn:
    typer.echo(message, err=True)
    raise typer.Exit(1)
