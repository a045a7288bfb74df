"""One service is taken through everything, as starting one is most of the cost."""

import os
import signal
from concurrent.futures import ThreadPoolExecutor
from dataclasses import replace

import ifaddr
import pytest

from config.errors import InputError
from runtime.claim import claim
from runtime.lock import kept_folder
from runtime.resuming import Earlier
from service.running import _addresses, _bind, read_token
from service.web.guard import MOST_BYTES
from tests.runtime.one_world import HOME_MM, OneWorld
from tests.service.served import until


def test_the_service_from_mounted_to_killed_and_down_again(serve, tmp_path):
    served, world = serve(), OneWorld(tmp_path)
    it_guards_its_door(served)
    it_goes_pauses_and_outlives_its_web_process(served)
    it_photographs_once_for_each_key(served)
    the_commands_work_beside_it(served, world)
    killed_in_mid_swing_it_holds_and_then_comes_down_by_itself(served, world)


def it_guards_its_door(served):
    paths = served.call("GET", "/openapi.json", token=None).json["paths"]
    assert {f"/api/{name}" for name in ("status", "goto", "stop", "photo")} <= paths.keys()
    for path, methods in paths.items():
        for method in methods:
            for token in (None, "wrong"):
                assert served.call(method.upper(), path, token=token).status == 401, path
    assert served.post("down", Origin="http://another.example").status == 403
    assert served.post("goto", b" " * (MOST_BYTES + 1)).status == 413
    assert served.post("stop", b" " * (MOST_BYTES + 1)).status == 202
    assert served.call("GET", "/api/inspections/../photos/token.jpg").status in (404, 422)
    for body in (b"{", b'{"height_mm": NaN}', {"height_mm": "9"}, {}, {"height_mm": 1e300}):
        assert served.post("goto", body).status == 422, body
    on_the_block = served.post("goto", {"height_mm": 560})
    assert on_the_block.status == 422 and "obstacle from 540 mm" in on_the_block.json["detail"]
    assert 50 < abs(on_the_block.json["nearest_mm"] - 560) < 250
    assert (served.status["state"], served.status["moving"]) == ("down", False)


def it_goes_pauses_and_outlives_its_web_process(served):
    there = {"height_mm": 1000, "photo_every_mm": 200}
    first = served.post("goto", there, Idempotency_Key="1")
    assert first.status == 202 and served.status["moving"]
    assert served.post("goto", there).status == 409
    until(lambda: served.status["phase"] in ("curl", "stride"))
    assert served.post("pause").status == 202
    paused = until(lambda: not (status := served.status)["moving"] and status)
    assert paused["phase"] == "paused" and paused["grips"] > 0
    assert served.post("continue").status == 202
    os.kill(served.web_pid, signal.SIGKILL)
    there_now = served.at_rest()
    assert (there_now["outcome"], there_now["height_mm"]) == (
        "reached",
        pytest.approx(1000, abs=15),
    )
    assert served.post("goto", there, Idempotency_Key="1").json == first.json
    assert not served.status["moving"]
    assert served.post("unmount").status == 409
    assert served.post("continue", Given_At="0").status == 409


def it_photographs_once_for_each_key(served):
    photo, again = (served.post("photo", Idempotency_Key="1") for _ in range(2))
    assert (photo.status, photo.json) == (201, again.json)
    assert photo.json["height_mm"] == served.status["height_mm"]
    assert served.call("GET", photo.json["url"]).body.startswith(b"\xff\xd8")
    inspection = served.call("GET", photo.json["url"].partition("/photos")[0]).json
    causes = [each["cause"] for each in inspection["photos"]]
    assert causes.count("request") == 1 and "interval" in causes
    shown = [tuple(each["shows_mm"]) for each in inspection["photos"] if each["cause"] != "request"]
    assert all(any(low < mm < high for low, high in shown) for mm in (400, 800))
    assert causes.count("obstacle") == 1 and inspection["seen_mm"]
    assert [(each["source"], each["bottom_mm"]) for each in inspection["obstacles"]] == [
        ("map", 540)
    ]


def the_commands_work_beside_it(served, world):
    assert world.run("status", yes=False).json.keys() == served.status.keys()
    done = world.run("goto", "900mm")
    assert done.exit_code == 0 and served.view["ending"]["result"] == done.json
    assert world.run("servo", "list").json["mode"] == "on-pole"  # it borrows the robot
    with claim(True, world.place / "w.json"):
        pass  # too briefly for the service to see it
    assert served.post("goto", {"height_mm": 2500}).status == 202
    until(lambda: served.status["phase"] == "stride")
    with ThreadPoolExecutor(8) as flood:
        answers = list(flood.map(lambda _: served.post("continue").status, range(80)))
    assert 429 in answers and served.post("stop").status == 202
    assert served.at_rest()["code"] == "stopped"
    assert not world.run("stop", yes=False).json["stopped"] and served.process.poll() is None


def killed_in_mid_swing_it_holds_and_then_comes_down_by_itself(served, world):
    until(lambda: served.post("goto", {"height_mm": 2500}).status == 202)
    until(lambda: served.status["phase"] == "stride")
    served.end(signal.SIGKILL)
    assert world.state == "holding"
    earlier = Earlier.on_pole(folder := kept_folder(True, world.place / "w.json"))
    spent = replace(earlier.header, checkpoint=replace(earlier.checkpoint, used_s=3570))
    earlier.amended(folder, header=spent.stored())
    served.start("--time-scale", "100")
    until(lambda: served.status["state"] == "down")
    assert "stay up no longer" in served.view["turned_back"]
    served.end()
    truth = world.physics.truth()
    assert max(truth.g1_mm, truth.g2_mm) < HOME_MM and not truth.fell and not truth.collisions


def test_ended_just_after_a_flight_it_first_stores_the_pictures(serve, tmp_path):
    served = serve()
    assert served.post("goto", {"height_mm": 700}).status == 202
    served.at_rest()
    served.end()
    assert served.process.returncode == 0
    assert list(tmp_path.glob("pcrobot/simulated-inspections/*/face.png"))


@pytest.mark.thorough
def test_a_robot_that_has_fallen_is_not_shown_up_the_pole(serve):
    served = serve("--fault", "servo-power@3")
    assert served.post("goto", {"height_mm": 2000}).status == 202
    assert served.at_rest()["state"] in ("fell", "unknown")
    until(lambda: served.view["activity"] == "waiting")
    assert served.view["place"] is None and not served.status["can_come_down"]
    assert served.post("goto", {"height_mm": 1000}).status == 409


def test_a_token_file_is_made_privately_and_a_bad_one_is_named(tmp_path):
    path = tmp_path / "new" / "token"
    assert len(read_token(path)) >= 32 and read_token(path) == path.read_text().strip()
    assert path.stat().st_mode & 0o777 == 0o600
    path.write_text("two words")
    with pytest.raises(InputError, match="one word"):
        read_token(path)


def test_a_bad_or_busy_address_is_named():
    for listen in ("8080", ":8080", "127.0.0.1:", "127.0.0.1:70000", "127.0.0.1:-1"):
        with pytest.raises(InputError, match="HOST:PORT"):
            _bind(listen)
    with _bind("127.0.0.1:0") as door, pytest.raises(InputError, match="already in use"):
        _bind(f"127.0.0.1:{door.getsockname()[1]}")


def test_the_first_link_is_the_wifi_address_in_numbers(monkeypatch):
    own = {"lo": "127.0.0.1", "eth0": "192.0.2.5", "wlan0": "198.51.100.7"}
    adapters = [ifaddr.Adapter(name, name, [ifaddr.IP(ip, 24, name)]) for name, ip in own.items()]
    monkeypatch.setattr(ifaddr, "get_adapters", lambda: adapters)
    first, second, by_name = _addresses("0.0.0.0", 80)
    assert (first, second) == ("http://198.51.100.7:80/", "http://192.0.2.5:80/")
    assert by_name.endswith(".local:80/") and _addresses("::1", 80) == ["http://[::1]:80/"]
