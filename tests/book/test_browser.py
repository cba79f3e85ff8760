"""The built site in Chromium. Run `make book` first."""

import os
import re
import shutil
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect, sync_playwright
from scipy.special import ndtr, ndtri
from sphinx_external_toc.parsing import parse_toc_yaml

import clinfair
from clinfair_tools.publishing.contents import chapters

ROOT = Path(__file__).parents[2]
CHROMIUM = shutil.which("chromium") or shutil.which("google-chrome")
PHONE = {"width": 390, "height": 800}
DESKTOP = {"width": 1300, "height": 900}

OUR_CONTENT = {"include": ["article.bd-article"], "exclude": ["pre span"]}
EXPLORABLE = [path for path in chapters(ROOT) if "explore(" in (ROOT / path).read_text("utf-8")]

pytestmark = [
    pytest.mark.slow,
    pytest.mark.skipif(not (CHROMIUM or os.environ.get("CI")), reason="needs Chromium"),
]


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def site():
    """Serve the site under a sub-path, as GitHub Pages does."""
    handler = partial(QuietHandler, directory=ROOT / "_build")
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/html/"
        server.shutdown()


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM)


@pytest.fixture
def page(browser, site):
    """A page that fails its test on any outside request, missing file or script error."""
    faults = []

    def refuse(route):
        faults.append(route.request.url)
        route.abort()

    page = browser.new_page(viewport=PHONE, base_url=site)
    page.route(lambda url: not url.startswith(site), refuse)
    page.on("pageerror", lambda error: faults.append(str(error)))
    page.on("response", lambda reply: reply.status >= 400 and faults.append(reply.url))
    yield page
    page.close()
    assert faults == []


@pytest.mark.parametrize("name", list(parse_toc_yaml(ROOT / "_toc.yml")))
@pytest.mark.parametrize("screen", [PHONE, DESKTOP], ids=["dark phone", "light desktop"])
def test_a_page_works_offline_and_fits_the_screen(page, name, screen):
    page.set_viewport_size(screen)
    page.emulate_media(color_scheme="dark" if screen == PHONE else "light")
    page.goto(f"{name}.html", wait_until="networkidle")
    expect(page.locator(".math:not(:has(mjx-container))")).to_have_count(0)
    expect(page.locator("mjx-merror, mjx-mtext[style*='red']")).to_have_count(0)
    expect(page.locator("figure:has(.explorable) img")).to_have_count(0)
    assert page.evaluate("document.documentElement.scrollWidth") <= screen["width"]
    expect(page.locator(".extra_footer")).to_contain_text(re.compile("(quick|full) profile"))
    faults = (
        Axe()
        .run(page, OUR_CONTENT, {"preload": False, "resultTypes": ["violations"]})
        .response["violations"]
    )
    serious = [each for each in faults if each["impact"] in ("serious", "critical")]
    assert [(each["id"], each["nodes"][0]["html"][:150]) for each in serious] == []


def test_the_menu_opens(page):
    page.goto("book/intro.html")
    link = page.locator("nav.bd-links").get_by_role("link", name="Glossary")
    page.locator("button.primary-toggle:visible").press("Enter")
    link.press("Enter")
    expect(page).to_have_url(re.compile("glossary"))


def test_search_finds_a_chapter(page):
    page.goto("book/intro.html", wait_until="networkidle")
    page.keyboard.press("Control+k")
    expect(page.locator("input[name=q]:focus")).to_have_count(1)
    page.keyboard.type("lottery")
    page.keyboard.press("Enter")
    expect(page.locator("#search-results")).to_contain_text("Equalised odds")


def test_a_solution_unfolds(page):
    page.goto("notebooks/criteria/01-who-gets-flagged.html")
    solution = page.locator(".solution").first
    answer = solution.get_by_text("Men missed, at best: 3")
    expect(answer).to_be_hidden()
    solution.locator(".toggle-button").press("Enter")
    expect(answer).to_be_visible()


def test_the_impossibility_explorable_responds(page):
    page.goto("notebooks/criteria/04-impossibility.html")
    equal = page.locator(".explorable").get_by_text("equal", exact=True)
    expect(equal).to_have_count(2)
    page.get_by_label("Men's base rate").last.press("ArrowRight")
    expect(equal).to_have_count(3)


def test_the_chance_explorable_responds(page):
    page.goto("notebooks/criteria/05-how-sure.html")
    dots = page.locator(".explorable .mark-symbol path")
    expect(dots).to_have_count(8)
    page.locator(".explorable input[name=groups]").press("End")
    expect(dots).to_have_count(12)


def test_a_quiz_explains_an_answer_chosen_by_keyboard(page):
    page.goto("notebooks/criteria/01-who-gets-flagged.html")
    wrong = page.locator("details.answer.no").first
    expect(wrong.get_by_text("Flag rates ignore outcomes")).to_be_hidden()
    wrong.locator("summary").press("Enter")
    expect(wrong.get_by_text("Flag rates ignore outcomes")).to_be_visible()


@pytest.mark.parametrize("chapter", EXPLORABLE, ids=lambda path: path.stem)
def test_every_control_of_an_explorable_works_by_keyboard(page, chapter):
    page.goto(chapter.with_suffix(".html").as_posix(), wait_until="networkidle")
    expect(page.locator("figure:has(.explorable) img")).to_have_count(0)
    for chart in page.locator(".explorable").all():
        drawing, controls = chart.locator("svg").first, chart.locator("input, select").all()
        assert controls
        for control in controls:
            control.press("Home")
            page.wait_for_timeout(200)
            before = drawing.inner_html()
            control.press("End")
            page.wait_for_function(
                "([svg, old]) => svg.innerHTML != old",
                arg=[drawing.element_handle(), before],
                timeout=5_000,
            )


def test_the_impossibility_explorable_agrees_with_the_audit(page):
    page.goto("notebooks/criteria/04-impossibility.html")
    page.locator(".explorable input[name=cut_men]").press("End")  # a cut-off of 3
    tpr, fpr = ndtr(2**0.5 * ndtri(0.93) - 3), ndtr(-3)
    events, others = 25_000, 475_000
    counts = {
        "tp": events * tpr,
        "fn": events * (1 - tpr),
        "fp": others * fpr,
        "tn": others * (1 - fpr),
    }
    men = clinfair.cohorts.from_counts({"Men": {cell: round(n) for cell, n in counts.items()}})
    rates = clinfair.audit(men, outcome="event", flag="flagged").estimates().iloc[0]
    for metric in "tpr", "fpr", "ppv":
        label = page.locator(".explorable").get_by_text(f"Men {rates[metric]:.1%}", exact=True)
        expect(label).to_have_count(1)
