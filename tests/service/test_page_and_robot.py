"""A phone drives the whole service, on the simulator."""

import signal
from pathlib import Path

from playwright.sync_api import expect

from tests.service.served import shows, until


def test_a_climb_a_restart_and_a_mounting(serve, visit):
    served = serve(at_first=("--fault", "pca-reset@1"))
    phone = visit(served.link)
    a_climb_is_followed_through_a_reload(phone)
    after_a_restart_it_knows_where_it_is(served, phone)
    a_fault_is_shown_and_it_still_comes_down(phone)
    a_refused_check_shows_its_fix(served, phone)
    it_guides_unmounting_and_stops_in_a_tug(served, phone)
    it_guides_mounting(served, phone)


def a_climb_is_followed_through_a_reload(phone):
    expect(phone.locator("#camera")).to_be_visible()
    phone.fill("#target", "2,8")
    phone.click("#go")
    shows(phone, "Going to 2.80 m")
    expect(phone.locator("#height")).not_to_have_text("0.30 m")
    phone.click("#pause")
    phone.reload()
    shows(phone, "Paused")
    expect(phone.locator("#events")).to_contain_text("PCA9685 had been reset")
    expect(phone.locator("#pole .obstacle")).to_have_count(1)
    expect(phone.locator("#pole .robot")).to_be_visible()
    phone.click("#continue")
    phone.click("#stop")
    expect(phone.locator("#ending")).to_have_text("Stopped on request.")
    expect(phone.locator("#strip")).to_be_visible()
    phone.fill("#name", "Mast")
    phone.click("#flights-card summary")
    expect(phone.locator("#flights")).to_contain_text("Mast")
    with phone.expect_download(timeout=90_000) as saving:
        phone.click("#flights button")
    assert "stopped on request" in Path(saving.value.path()).read_text()


def after_a_restart_it_knows_where_it_is(served, phone):
    height = phone.locator("#height").text_content()
    served.end(signal.SIGKILL)
    shows(phone, "Lost the robot")
    served.start("--time-scale", "50", "--fault", "camera-dead@0", "--fault", "host-crash@0")
    expect(phone.locator("#height")).to_have_text(height)
    expect(phone.locator("#unmount")).to_be_hidden()


def a_fault_is_shown_and_it_still_comes_down(phone):
    expect(phone.locator("#camera-note")).to_contain_text("The camera is giving no picture")
    phone.click("#down")
    expect(phone.locator("#ending")).to_contain_text("The host crashed")
    phone.click("#down")
    shows(phone, "Down")


def a_refused_check_shows_its_fix(served, phone):
    slot = served.place / ".w.json.pcrobot" / "bookmark-a"
    slot.unlink()
    slot.mkdir()
    phone.fill("#target", "1")
    phone.click("#go")
    expect(phone.locator("#ending")).to_contain_text("Refused. Nothing has moved")
    expect(phone.locator("#ending")).to_contain_text("make that folder writable")
    slot.rmdir()


def it_guides_unmounting_and_stops_in_a_tug(served, phone):
    phone.click("#unmount")
    expect(phone.locator("#prompt-words")).to_contain_text("Both jaws will open")
    assert served.post("answer", {"id": "guessed", "yes": True}).status == 409
    phone.click("#no")
    expect(phone.locator("#ending")).to_contain_text("You said no")
    phone.click("#unmount")
    phone.get_by_role("button", name="Open the jaws").click()
    phone.get_by_role("button", name="Done").click()
    shows(phone, "Off the pole")
    phone.click("#mount")
    words = ""
    while "tugs" not in words:
        words = say_yes(served)
    served.post("stop")
    shows(phone, "On the pole, not mounted")
    assert served.view["ending"]["result"]["code"] == "stopped"
    expect(phone.locator("#hold")).not_to_have_text("–")
    expect(phone.locator("#go")).to_be_disabled()
    phone.click("#unmount")
    say_yes(served)
    say_yes(served)


def it_guides_mounting(served, phone):
    phone.check("#fresh")
    phone.click("#mount")
    while "Take your hand away" not in say_yes(served):
        pass
    shows(phone, "Down")
    expect(phone.locator("#reserves")).to_contain_text("Battery 60 min")


def say_yes(served):
    prompt = until(lambda: served.view["prompt"])
    until(lambda: served.post("answer", {"id": prompt["id"], "yes": True}).status == 202)
    until(lambda: served.view["prompt"] != prompt)
    return prompt["words"]
