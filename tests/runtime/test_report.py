import os

import pytest
from playwright.sync_api import expect

from reports.flight import contents
from reports.flight.page import write_report
from runtime.log.reader import FlightLog
from runtime.replay import Difference, Replay

MARKUP = "</script><img src=x onerror=alert(1)> $data"


@pytest.fixture
def show(browser):
    """Open a report. It must raise no error and fetch nothing."""
    page, complaints = browser.new_page(), []
    expect.set_options(timeout=60_000)
    page.on("pageerror", lambda error: complaints.append(error))
    page.on("console", lambda message: complaints.append(message.text))
    page.on("request", lambda asked: asked.is_navigation_request() or complaints.append(asked.url))

    def visit(path):
        page.goto(path.as_uri())
        return page

    yield visit
    page.close()
    assert not complaints


@pytest.mark.thorough
def test_the_report_of_a_climb_by_camera(pcrobot, show, tmp_path):
    climb = ("climb", "paper-multistep", "--sim", "--pace", "fast", "--fault", "host-crash@4.5")
    assert pcrobot(*climb, "--log", "a.mcap", "--report", "a.html").returncode == 4
    page = show(tmp_path / "a.html")
    expect(page.locator("h1")).to_contain_text("Held The host crashed")
    expect(page.locator("#notices")).to_contain_text("cut off")
    expect(page.locator(".chart")).to_have_count(6)

    log = FlightLog(tmp_path / "a.mcap")
    tick = [message for topic, _, message in log if topic == "/tick"][99]
    before = page.locator(".body").last.bounding_box()
    page.fill("#scrubber", "2")
    assert page.locator(".body").last.bounding_box() != before
    expect(page.locator("#now")).to_have_text(f"2.00 s · {tick['phase']}")
    readings = page.locator("#angles .reading").all_text_contents()[:2]
    angles = [float(reading.split()[-1].rstrip("°")) for reading in readings]
    logged = [tick["commanded_deg"][0], tick["estimate"]["angles_deg"][0]]
    assert angles == pytest.approx(logged, abs=0.06)

    page.locator("#events button").first.click()
    expect(page.locator("#events .current")).to_contain_text("is moving from")
    page.select_option("#speed", "16")
    page.click("#play")
    expect(page.locator("#now")).to_contain_text("4.50 s")
    expect(page.locator("#camera rect").first).to_be_visible()
    decode = """async (node) => {
        const image = Object.assign(new Image(), {src: node.getAttribute("href")});
        await image.decode();
        return image.height;
    }"""
    assert page.locator("#camera image").evaluate(decode) == 640


def test_text_stays_text_and_a_cut_log_still_shows(fly, show, tmp_path):
    log = fly("host-crash@1.2").log.rename(tmp_path / "<b>a.mcap")
    differing = Replay(50, 1.0, 1, [Difference(9, 0.2, "check", MARKUP)])
    write_report(tmp_path / "a.html", log, {"outcome": "held", "reason": MARKUP}, differing)
    page = show(tmp_path / "a.html")
    expect(page.locator("#reason")).to_have_text(MARKUP)
    expect(page.locator("#about")).to_contain_text("<b>a.mcap")
    expect(page.locator(".differs")).to_contain_text(MARKUP)
    expect(page.locator("#notices")).to_contain_text("other commands on 1 of 50 ticks")
    expect(page.locator("#camera")).to_be_hidden()

    os.truncate(log, 100)
    write_report(tmp_path / "b.html", log)
    expect(show(tmp_path / "b.html").locator("#outcome")).to_have_text("Cut off")


@pytest.mark.thorough
def test_a_long_flight_is_thinned_but_keeps_its_end_and_its_worst_tick(fly, monkeypatch):
    monkeypatch.setattr(contents, "MOST_SAMPLES", 20)
    found = contents.gather(FlightLog(fly("host-crash@3.1").log))
    samples = found["samples"]
    assert 10 <= len(samples) <= 21 and samples[-1]["t"] == found["duration"] == 3
    assert max(sample["busy"] for sample in samples) == found["timing"]["busy"][-1]


def test_the_height_gained_is_from_the_gripper_that_held_to_where_it_arrived():
    heights = contents._Heights()
    for grips_mm, jaws in (([504, 599], [0, 1]), ([1598, 1700], [1, 1]), ([1503, 1700], [1, 1])):
        heights.note(grips_mm, jaws)
    assert (heights.summary(True)["gained"], heights.summary(False)["gained"]) == (904, 999)
