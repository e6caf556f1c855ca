import shlex
import shutil
from contextlib import contextmanager

import pandas as pd
import pytest
from click.testing import CliRunner

import stgeo
from stgeo.cli.main import main
from stgeo.plot import report_data
from stgeo.plot.report_data import page_data

HOSTILE = r"<img src=x onerror=alert(1)> $\x$"
OFFLINE = (
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
)


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api")
    if not (chromium := shutil.which("chromium")):
        pytest.skip("put chromium on PATH")
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=OFFLINE)


@pytest.fixture
def opened(browser, tmp_path):
    """Opens a result's report, and fails on any message, dialog or request that it makes."""

    @contextmanager
    def open_report(result):
        address, heard = result.report(tmp_path / "report.html").as_uri(), []
        page = browser.new_page(offline=True)
        for event in ("console", "pageerror", "dialog", "request"):
            page.on(event, lambda what: heard.append(getattr(what, "url", what)))
        page.goto(address)
        yield page
        page.close()
        assert heard == [address]

    return open_report


def column(page, number):
    return page.locator(f"#events td:nth-child({number})").all_inner_texts()


def stories(result):
    return {each["name"]: each["story"] for each in page_data(result)["objects"]}


def test_the_slider_changes_the_map(opened, icebergs):
    with opened(icebergs) as page:
        last = page.locator("#map").screenshot()
        page.locator("#slider").press("Home")
        assert page.inner_text("#now") == "5 January 2024"
        assert page.locator("#map").screenshot() != last
        assert "SIM-A2" not in page.text_content("#map")
        page.click("#play")
        page.wait_for_function("document.getElementById('slider').value > 0")


def test_the_table_sorts_by_value_and_not_by_text(opened, icebergs):
    with opened(icebergs) as page:
        days = sorted(icebergs.events["duration"])
        for expected in (days, days[::-1]):
            page.click("th >> text=Duration")
            assert [float(text.split()[0]) for text in column(page, 5)] == expected


def test_choosing_an_object_narrows_the_table_and_shows_its_thresholds(opened, icebergs):
    with opened(icebergs) as page:
        page.select_option("#object", label="SIM-B")
        assert set(column(page, 1)) == {"SIM-B"}
        assert page.inner_text("#story").startswith("SIM-B drifted")
        assert "threshold: directed 5°" in page.text_content("#charts")
        bar = page.text_content("#map > text:last-child")
        page.click("#zoom-in", click_count=3)
        assert page.text_content("#map > text:last-child") != bar


@pytest.mark.parametrize("name", [HOSTILE, "</script><img src=x><!--", "$title ${data} &amp;"])
def test_names_show_as_text(opened, drifters, name):
    with opened(stgeo.detect(drifters([name, "plain"]), id="name")) as page:
        assert name in column(page, 1)
        assert f"{name} drifted" in page.inner_text("#summary")
        page.select_option("#object", label=name)
        assert page.inner_text("#story").startswith(name)
        assert page.locator("img").count() == 0


def test_a_report_with_no_events_says_why(opened, drifters):
    with opened(stgeo.detect(drifters("a"), thresholds={"rotation": 90})) as page:
        assert "largest rotation 60°, threshold 90°" in page.inner_text("#summary")
        assert page.inner_text("#listed") == "No events."


def test_lone_outlines_at_plain_times_make_a_report(opened, drifters):
    frame = drifters("ab", days=1).assign(date=7)
    frame.geometry.array.crs = None
    with opened(stgeo.detect(frame, id="name", time="date", crs="planar")) as page:
        assert "a was seen once, at time 7." in page.inner_text("#summary")
        assert page.locator("#map [data-object]").count() >= 2


def test_the_command_in_the_report_reproduces_the_run(opened, drifters, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    drifters("a").to_file("my floes.gpkg")
    options = {"id": False, "track": False, "keep": ("name",), "model": "rigid", "max_gap": "2 d"}
    thresholds = {"translation": {"directed": "5 km", "noise": 20}, "immutability": "1 d"}
    result = stgeo.detect("my floes.gpkg", thresholds=thresholds, **options)
    with opened(result) as page:
        command, python = page.inner_text("#command"), page.inner_text("#python")
    run = CliRunner().invoke(main, shlex.split(command.replace("\\\n", ""))[1:])
    assert run.exit_code == 0, run.output
    for again in (stgeo.load("events.gpkg"), eval(python)):
        assert again.options.fit == result.options.fit
        pd.testing.assert_frame_equal(again.events.iloc[:, :9], result.events.iloc[:, :9])


def test_stories_tell_what_happened(drifters, icebergs, wildfire):
    assert stories(stgeo.detect(drifters(["A68"])))["A68"] == (
        "A68 drifted 12.7 km north-east between 3 and 6 March 2021 and turned 60 degrees clockwise."
    )
    assert "It shed SIM-A2 between" in stories(icebergs)["SIM-A"]
    assert stories(icebergs)["SIM-D"].startswith("SIM-D did not change")
    assert "Its boundary advanced" in stories(wildfire)["SIM-FIRE"]


def test_a_page_that_leaves_things_out_says_so_and_leaves_no_gap_in_time(drifters, monkeypatch):
    monkeypatch.setattr(report_data, "MOST_OBJECTS", 2)
    monkeypatch.setattr(report_data, "MOST_OUTLINES", 6)
    data = page_data(stgeo.detect(drifters("abc", days=5), id="name"))
    assert [text.split(",")[0] for text in data["omissions"][:2]] == [
        "This page holds 2 of the 3 objects",
        "This page holds 6 of the 15 outlines",
    ]
    assert data["map"]["outlines"]["end"][:2] == data["map"]["outlines"]["start"][1:3]
    assert data["census"].startswith("Of 3 objects, 3 drifted (median 17 km")


def test_the_report_command_writes_a_page_and_a_gif_and_overwrites_neither(drifters, tmp_path):
    saved, page, gif = (str(tmp_path / name) for name in ("a.gpkg", "a.html", "a.gif"))
    stgeo.detect(drifters("a", days=2)).write(saved)
    arguments = ["report", saved, "-o", page, "--gif", gif]
    assert CliRunner().invoke(main, arguments).stdout.splitlines() == [
        f"Wrote {page}",
        f"Wrote {gif}",
    ]
    assert CliRunner().invoke(main, arguments).exit_code == 2
    assert CliRunner().invoke(main, ["report", saved, "-o", saved, "--overwrite"]).exit_code == 2


@pytest.mark.parametrize("source", ["lava_kilauea", "icebergs_greenland/icebergs.gpkg"])
def test_reports_of_detailed_and_of_many_outlines_are_small(reference_data, tmp_path, source):
    result = stgeo.detect(reference_data / "real" / source)
    assert result.report(tmp_path / "report.html").stat().st_size < 5e6
