"""The page in a real browser, with a stand-in for the robot."""

import csv
import time
from pathlib import Path

from playwright.sync_api import expect

from reports.inspection.record import Photo
from service.loop.requests import NoWay
from service.web import api
from tests.service.served import TOKEN, shows, until
from tests.service.stand_in import JPEG, face_seen, picture_of, view_at

DESKTOP = {"viewport": {"width": 1280, "height": 800}}
MARKUP = "=1+1</h1><img src=x onerror=alert(1)>"
GOING = view_at(running=True, moving=True, state="running", next_step="wait") | {
    "activity": "flying",
    "goal": {"height_mm": 1200},
}


def tells(page, words):
    expect(page.locator("#notice")).to_contain_text(words)


def tap_twice(page, button):
    """At one place on the screen, whatever the first tap has put there."""
    button.click(trial=True)
    box = button.bounding_box()
    for _ in range(2):
        page.touchscreen.tap(box["x"] + box["width"] / 2, box["y"] + box["height"] / 2)
        page.wait_for_timeout(150)


def download(page, selector):
    with page.expect_download() as saving:
        page.click(selector)
    return saving.value.suggested_filename, Path(saving.value.path()).read_bytes()


def test_stop_wins_and_a_stale_command_is_refused(stand_in, visit, monkeypatch):
    phone, held = visit(stand_in.link), []
    phone.route("**/api/goto", lambda route: held.append(route))
    phone.fill("#target", "1")
    phone.click("#go")
    shows(visit(stand_in.link.replace(TOKEN, "old"), beside=phone), "Wrong token")
    phone.click("#stop")
    tells(phone, "has had your Stop")
    held.pop().continue_()
    tells(phone, "A Stop came after this command")
    monkeypatch.setattr(api, "FRESH_S", 0.3)
    phone.click("#go")
    phone.wait_for_timeout(400)
    held.pop().continue_()
    tells(phone, "took too long")
    assert set(stand_in.names) == {"stop"}
    assert stand_in.post("goto", {"height_mm": 1000}).status == 202
    assert stand_in.post("down", Given_At=str(time.monotonic() + 99)).status == 409

    phone.context.set_offline(True)
    phone.click("#stop")
    tells(phone, "Press its hold button")
    expect(phone.locator("#lost")).to_contain_text("cannot tell what it is doing")
    expect(phone.locator("#height")).to_have_text("–")
    phone.context.set_offline(False)
    tells(phone, "has had your Stop")


def test_heights_are_read_as_they_are_typed(stand_in, visit):
    phone = visit(stand_in.link)
    parse = """async (typed) => {
        const { parseLength } = await import("/page/lengths.js");
        try { return parseLength(typed, [70, 2887]).mm } catch (error) { return null }
    }"""
    alike = ("1.2", "1,2", "1200", "1200 mm", " 120CM", "1 200", "1,200 mm", "1.2 metres", "１.２")
    assert [phone.evaluate(parse, typed) for typed in alike] == [1200] * len(alike)
    assert [phone.evaluate(parse, typed) for typed in ("4 ft", "85", "8")] == [1219, None, 8000]
    assert not any(
        phone.evaluate(parse, typed) for typed in ("", "far", "-1", "1e3", "2 kg", "120")
    )

    expect(phone.locator("#target")).to_have_attribute("placeholder", "0.07–2.88 m")
    phone.fill("#target", "2900 mm")
    phone.click("#go")
    tells(phone, "2900 mm is out of reach. It can go to 70–2887 mm")
    expect(phone.locator("#height")).to_have_text("300 mm")
    phone.fill("#every", "30 cm")
    phone.fill("#target", "100 cm")
    until(lambda: stand_in.done)
    stand_in.refusal = NoWay("An obstacle is at 970 mm.", 850)
    tap_twice(phone, phone.locator("#go"))
    expect(phone.locator("#question-words")).to_have_text("An obstacle is at 97 cm.")
    assert stand_in.names == ["photo-interval"]
    phone.get_by_role("button", name="Go to 85 cm").click()
    until(lambda: len(stand_in.done) == 2)
    assert (stand_in.done[1]["height_mm"], stand_in.done[1]["photo_every_mm"]) == (850, 300)


def test_it_shows_the_account_and_everything_fits(stand_in, visit):
    stand_in.shown = GOING
    phone = visit(stand_in.link)
    shows(phone, "Going to 1.20 m")
    phone.click("#pause")
    stand_in.shown = GOING | {"pausing": True}
    tap = phone.locator("#pause").bounding_box()
    expect(phone.locator("#continue")).to_be_enabled()
    phone.touchscreen.tap(tap["x"] + 9, tap["y"] + 9)
    stand_in.shown = GOING | {"goal": {"height_mm": None}, "turned_back": "g1 does not grip"}
    shows(phone, "Coming down by itself")
    expect(phone.locator("#ending")).to_have_text("It turned back: g1 does not grip.")
    assert stand_in.names == ["pause"]

    stand_in.shown = view_at(open_gripper="g2", outcome="held", reason="stopped; run pcrobot down")
    shows(phone, "Hanging by one gripper")
    expect(phone.locator("#ending")).to_have_text("Stopped; press Come down.")
    expect(phone.locator("#unmount")).to_be_hidden()
    advice = "It cannot come down by itself: j1 is jammed. Fetch it within 9 min, before it drops."
    stand_in.shown = view_at(can_come_down=False, next_step="fetch", advice=advice)
    stand_in.shown["camera"] = {"live": False, "trouble": "The camera is giving no picture."}
    shows(phone, "Stuck")
    expect(phone.locator("#go")).to_be_disabled()
    expect(phone.locator("#unmount")).to_be_enabled()
    expect(phone.locator("#camera-note")).to_contain_text("The camera is giving no picture")
    for size in ("100%", "200%"):
        phone.evaluate(f"document.documentElement.style.fontSize = '{size}'; scrollTo(0, 0)")
        for control in ("#go", "#down", "#stop"):
            expect(phone.locator(control)).to_be_in_viewport(ratio=1)
        assert not phone.evaluate("""[...document.querySelectorAll("html, button, h1, dd")]
            .some((it) => it.scrollWidth > Math.min(360, it.clientWidth + 1))""")
        phone.locator("#events-card").scroll_into_view_if_needed()
        expect(phone.locator("#fault")).to_be_in_viewport()
        expect(phone.locator("#fault")).to_contain_text("j1 is jammed")


def test_a_wrong_token_and_a_crowd_are_named(stand_in, visit):
    phone = visit(stand_in.link)
    expect(phone.locator("#inspection")).to_be_visible()
    phone.route("**/api/events", lambda it: it.fulfill(status=429, json={"detail": "Close one."}))
    phone.evaluate("location.hash = 'token=old'; dispatchEvent(new Event('offline'))")
    shows(phone, "Too many pages")
    phone.unroute("**/api/events")
    shows(phone, "Wrong token")
    expect(phone.locator("#inspection")).to_be_hidden()
    phone.fill("#token", "wrong")
    phone.press("#token", "Enter")
    expect(phone.locator("#token-trouble")).to_contain_text("not this robot's token")
    phone.fill("#token", f" {stand_in.link} ")
    phone.press("#token", "Enter")
    shows(phone, "Holding")
    assert "token" not in phone.url


def test_typing_outlasts_a_reload_a_dead_network_and_another_phone(stand_in, visit):
    phone, desktop = visit(stand_in.link), visit(stand_in.link, DESKTOP)
    phone.route(
        "**/api/inspections/*", lambda it: it.abort() if it.request.post_data else it.fallback()
    )
    phone.fill("#notes", "rust at 2 m")
    phone.reload()
    expect(phone.locator("#notes")).to_have_value("rust at 2 m")
    expect(phone.locator("#kept")).to_contain_text("on this phone")
    desktop.fill("#notes", "a crack")
    desktop.fill("#name", MARKUP)
    expect(desktop.locator("#kept")).to_contain_text("Saved on the robot")
    phone.unroute("**/api/inspections/*")
    for page in (phone, desktop):
        expect(page.locator("#notes")).to_have_value("a crack\nrust at 2 m")
        expect(page.locator("#name")).to_have_value(MARKUP)
    table = download(desktop, "#table")[1].decode("utf-8-sig")
    assert {row["pole"] for row in csv.DictReader(table.splitlines(True))} == {f"'{MARKUP}"}
    report = download(desktop, "#report")[1].decode()
    desktop.goto("about:blank")
    desktop.set_content(report)
    expect(desktop.locator("h1")).to_have_text(MARKUP)


def test_a_past_inspection_is_opened_exported_and_deleted(stand_in, visit):
    album = stand_in.album
    old = album.begin(view_at(day=0)["place"] | {"mounted_unix_s": 9.0})
    tags = {"cause": "request", "height_mm": 300, "doubt_mm": 4, "unix_s": 9}
    album.add_photo(old, Photo(id="a", shows_mm=(560, 1000), **tags), JPEG)
    album.add_face(old, face_seen((300, 900)))
    phone, lost = visit(stand_in.link), []
    expect(phone.locator("#title")).to_contain_text("1970-01-02")
    phone.route("**/photos/*", lambda it: it.fallback() if lost else (lost.append(1), it.abort()))
    phone.click("#inspections-card summary")
    phone.locator("#inspections li").last.get_by_text("Open").click()
    expect(phone.locator("#strip")).to_be_visible()
    phone.fill("#name", "Lamp 7")
    expect(phone.locator("#inspections")).to_contain_text("Lamp 7")
    name, strip = download(phone, "#save-strip")
    assert name.startswith("Lamp-7-19") and picture_of(strip).height == 2000

    phone.get_by_role("button", name="0.56–1.00 m").click()
    assert lost and phone.evaluate("large.naturalHeight") == 640
    expect(phone.locator("#stop")).to_be_in_viewport(ratio=1)
    tap_twice(phone, phone.locator("#delete-photo"))
    assert album.read(old).photos
    phone.click("#accept")
    expect(phone.locator("#photos li")).to_have_count(0)
    assert not (album.root / old / "a.jpg").exists()

    tap_twice(phone, phone.locator("#inspections li").last.get_by_text("Delete"))
    assert album.read(old)
    phone.click("#accept")
    expect(phone.locator("#inspections li")).to_have_count(1)
    phone.fill("#name", "Lamp 8")
    expect(phone.locator("#inspections")).to_contain_text("Lamp 8")
    phone.locator("#inspections").get_by_text("Delete").click()
    phone.click("#accept")
    expect(phone.locator("#inspections")).to_contain_text("Unnamed pole")
    expect(phone.locator("#name")).to_have_value("")
    expect(phone.locator("#inspection")).to_be_visible()
