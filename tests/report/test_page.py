import base64
import re
import subprocess
import sys
from xml.etree import ElementTree

import pandas as pd
from typer.testing import CliRunner

from clinfair import cohorts
from clinfair_tools.cli import app
from clinfair_tools.report import sections, write_report

OPTIONS = ["--outcome", "event", "--score", "risk", "--threshold", "0.3", "--group", "group"]


def run(*arguments):
    result = CliRunner().invoke(app, ["audit", *map(str, arguments)], catch_exceptions=False)
    return result.exit_code, result.output


def words(page):
    return " ".join(re.sub(r"<[^>]+>", " ", page).split())


def test_the_summary_counts_people_per_thousand(tmp_path):
    counts = {
        "Big": {"tp": 400, "fn": 100, "fp": 200, "tn": 1800},
        "Missed": {"tp": 100, "fn": 100, "fp": 100, "tn": 900},
        "Few": {"tp": 16, "fn": 3, "fp": 11, "tn": 97},
        "Rare": {"tp": 2, "fn": 57, "fp": 12, "tn": 105},
    }
    table = cohorts.from_counts(counts, attribute="group")
    write_report(
        table,
        tmp_path / "r.html",
        outcome="event",
        flag="flagged",
        groups="group",
        csv=tmp_path / "r.csv",
    )
    summary = words((tmp_path / "r.html").read_text("utf-8").split("Exploratory results")[0])
    assert "A gap is established for 2 groups" in summary
    assert "Missed 500 300 more (222 to 376) Rare hidden more (size hidden) Big 200" in summary
    assert re.search(r"Few \(group\) TPR, FPR at least 108 about \d", summary)
    # Few and Rare have 60 misses between them, but only 18 caught: either may have 10.
    rates = pd.read_csv(tmp_path / "r.csv").set_index(["metric", "group"])
    assert rates.numerator["tpr"].dropna().to_dict() == {"all": 518, "Big": 400, "Missed": 100}
    assert rates.loc["ppv"].loc[["Few", "Rare"]].select_dtypes("number").isna().all(axis=None)


def test_the_page_is_self_contained_and_holds_no_markup_or_identifier_of_the_user_s(
    tmp_path, clean
):
    names = {"NA": "<script>x</script>", "None": "=1+1", "Métis": "$5 to $9 東京"}
    table = clean.assign(
        group=clean.group.map(names), id="MRN" + clean.id, sex=clean.index // 2 % 2
    )
    table.to_csv(tmp_path / "in.csv", index=False)
    more = ["--group", "sex", "--patient", "ID", "--reference", "Group==1+1"]
    code, _ = run(
        tmp_path / "in.csv",
        *OPTIONS,
        *more,
        "--out",
        tmp_path / "r.html",
        "--csv",
        tmp_path / "r.csv",
    )
    page = (tmp_path / "r.html").read_text("utf-8")
    assert code == 0 and "&lt;script&gt;" in page and "Against =1+1" in page
    assert not re.search(
        f'<script|MRN|https?:|href=|src="(?!data:)|{re.escape(str(tmp_path))}|\\bfair\\b',
        words(page) + re.sub(r"base64,[^\"]+", "", page),
    )
    drawn = [
        ElementTree.fromstring(base64.b64decode(each))
        for each in re.findall(r"base64,([^\"]+)", page)
    ]
    assert set(names.values()) <= {node.text for picture in drawn for node in picture.iter()}
    assert not pd.read_csv(tmp_path / "r.csv").group.str.startswith("=").any()


def test_a_tiny_file_shows_no_rate(tmp_path, clean):
    write_report(
        clean.head(15),
        tmp_path / "r.html",
        outcome="event",
        score="risk",
        threshold=0.3,
        groups="group",
        csv=tmp_path / "r.csv",
    )
    assert pd.read_csv(tmp_path / "r.csv").select_dtypes("number").isna().all(axis=None)
    assert "<img" not in (tmp_path / "r.html").read_text("utf-8")


def test_nothing_is_overwritten_or_half_written(tmp_path, clean, monkeypatch):
    source, report = tmp_path / "in.csv", tmp_path / "r.html"
    clean.to_csv(source)
    (tmp_path / "link.html").symlink_to(source)
    (tmp_path / "other.csv").write_text("my data")
    report.write_text("last month's")
    before = {path: path.read_bytes() for path in tmp_path.iterdir()}
    for targets in (
        ["--csv", source],
        ["--out", tmp_path / "link.html"],
        ["--csv", tmp_path / "other.csv"],
        ["--csv", source / "x.csv"],
    ):
        assert run(source, *OPTIONS, "--out", report, *targets)[0] == 1
    monkeypatch.setattr(sections, "section", lambda *_: tmp_path.read_text())
    assert run(source, *OPTIONS, "--out", report)[0] == 1
    assert {path: path.read_bytes() for path in tmp_path.iterdir()} == before


def test_a_message_names_the_command_s_own_option(tmp_path, clean):
    clean.assign(event=clean.event.map({1: "died", 0: "alive"})).to_csv(tmp_path / "in.csv")
    code, output = run(tmp_path / "in.csv", *OPTIONS)
    assert code == 1 and "name one with --event" in output


def test_help_loads_nothing_heavy():
    script = (
        "import sys; from clinfair_tools.cli import app;"
        "[app([each, '--help'], standalone_mode=False) for each in ['audit', 'assign', 'grade']];"
        "assert 'numpy' not in sys.modules"
    )
    subprocess.run([sys.executable, "-c", script], check=True, capture_output=True)
