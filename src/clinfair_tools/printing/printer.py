"""Print the bound book with the system's Chromium, so that no browser has to be downloaded."""

import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from tempfile import TemporaryDirectory

from playwright.sync_api import Error, Page, sync_playwright

from clinfair_tools.files import write
from clinfair_tools.printing.binding import bind

BROWSERS = [
    "chromium",
    "chromium-browser",
    "google-chrome",
    "/Applications/Google Chrome.app/Contents/MacOS/Google Chrome",
    r"C:\Program Files\Google\Chrome\Application\chrome.exe",
]
PATIENCE_MS = 300_000


def print_book(site: Path, target: Path, browser: str | None = None) -> None:
    """Write the site as one PDF, with bookmarks and with tags for screen readers."""
    if target.suffix.lower() != ".pdf" or target.is_dir():
        raise ValueError(f"--out must name a file ending in .pdf, which {target} is not.")
    with laid_out(site, browser) as page:
        printed = page.pdf(
            prefer_css_page_size=True, print_background=True, tagged=True, outline=True
        )
    write(target, printed)


@contextmanager
def laid_out(site: Path, browser: str | None = None) -> Iterator[Page]:
    """Open the whole book, offline, with its formulas drawn and its wide tables fitted."""
    program, book = _find(browser), bind(site)
    with TemporaryDirectory() as scratch, sync_playwright() as playwright:
        source = Path(scratch, "book.html")
        source.write_text(book, encoding="utf-8")
        try:
            page = playwright.chromium.launch(executable_path=program).new_page(offline=True)
            page.goto(source.as_uri(), timeout=PATIENCE_MS)
            if faults := page.evaluate("prepare()"):
                raise ValueError("\n  ".join(["These could not be drawn:", *faults]))
            yield page
        except Error as error:
            reason = error.message.splitlines()[0]
            raise ValueError(f"{program} could not print the book: {reason}") from error


def _find(browser: str | None) -> str:
    for name in [browser] if browser else BROWSERS:
        if program := shutil.which(name):
            return program
    if browser:
        raise ValueError(f"--browser names {browser}, which is not a program.")
    raise ValueError("This needs Chromium or Chrome. Install one, or name it with --browser.")
