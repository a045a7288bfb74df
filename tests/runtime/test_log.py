import json
import os
import random
import shutil
import signal
from functools import partial
from pathlib import Path

import jsonschema
import numpy as np
import pytest
from mcap.reader import make_reader
from mcap.writer import Writer

from config.errors import InputError
from controller.feedforward import Feedforward
from runtime import checkpoints, sinks
from runtime.lock import robot_folder
from runtime.log import files, writer
from runtime.log.reader import FlightLog
from runtime.replay import replay

HEADING = {"started_unix_s": 0.0, "simulated": True}


def ticks(path):
    return [message for topic, _, message in FlightLog(path) if topic == "/tick"]


def closed(schema):
    """The schema with unlisted fields forbidden. Foxglove has no lists of lists."""
    if schema["type"] == "array":
        assert schema["items"]["type"] != "array"
        return schema | {"items": closed(schema["items"])}
    if schema["type"] == "object":
        fields = {name: closed(field) for name, field in schema["properties"].items()}
        return schema | {"properties": fields, "additionalProperties": False}
    return schema


def test_a_finished_log_is_indexed_and_keeps_to_its_schemas(fly):
    result = fly("imu-dead:a2@1", "servo-power@3", known_map=False)
    with result.log.open("rb") as file:
        reader = make_reader(file, validate_crcs=True)
        summary = reader.get_summary()
        assert summary.chunk_indexes
        assert next(reader.iter_metadata()).metadata["format_version"] == "1"
        topics = []
        for schema, channel, message in reader.iter_messages():
            assert (schema.encoding, channel.message_encoding) == ("jsonschema", "json")
            validator = jsonschema.Draft202012Validator(closed(json.loads(schema.data)))
            validator.validate(json.loads(message.data))
            topics.append(channel.topic)
    assert set(topics) == {channel.topic for channel in summary.channels.values()}
    assert topics.count("/tick") == round(result.duration_s * 50)
    assert replay(FlightLog(result.log)).outcome == result.outcome == "fell"


@pytest.mark.parametrize(
    ("faults", "link"),
    [(("i2c-nack@1", "imu-frozen:a1@2"), "i2c"), (("serial-noise@1", "serial-unplug@4"), "serial")],
)
def test_a_replay_gives_the_same_commands(fly, faults, link):
    result = fly(*faults, link=link)
    found = replay(FlightLog(result.log))
    assert (found.ticks, found.differing_ticks) == (len(list(ticks(result.log))), 0)
    assert (found.complete, found.reason) == (True, result.reason)
    assert any(tick["command"]["rows"] for tick in ticks(result.log))


def test_a_replay_says_where_a_changed_controller_differs(fly, monkeypatch):
    log, lead = fly("host-crash@2.2").log, Feedforward.lead
    monkeypatch.setattr(
        Feedforward, "lead", lambda *arguments: lead(*arguments) + 0.05 * np.eye(4)[2]
    )
    found = replay(FlightLog(log))
    first_move = next(tick for tick in ticks(log) if tick["command"]["rows"])
    assert found.differences[0].tick == first_move["number"]
    assert "j2 was sent" in found.differences[0].what


def test_a_log_cut_off_at_any_byte_opens_up_to_that_point(tmp_path, monkeypatch):
    monkeypatch.setattr(writer, "TOPICS", {"/tick": ("Tick", {"number": int})})
    path = tmp_path / "log.mcap"
    log = writer.LogWriter(path, HEADING)
    sizes = []
    for number in range(1, 56):
        log.write([("/tick", number / 50, {"number": number})])
        sizes.append(path.stat().st_size)
    log.finish()
    whole, length = ticks(path), path.stat().st_size
    assert len(whole) == 55
    for size in range(length - 1, 0, -1):
        os.truncate(path, size)
        cut = FlightLog(path)
        found = [message for _, _, message in cut]
        assert found == whole[: len(found)] and not cut.whole
        assert len(found) > sum(written <= size for written in sizes) - 25


def test_a_damaged_log_replays_up_to_the_damage_or_is_refused(fly):
    path = fly("host-crash@0.6").log
    sound, rng = path.read_bytes(), random.Random(1)
    whole = ticks(path)
    for _ in range(150):
        damaged = bytearray(sound)
        damaged[rng.randrange(len(sound))] ^= 1 << rng.randrange(8)
        path.write_bytes(damaged)
        try:
            found = ticks(path)
        except InputError as error:
            assert str(path) in str(error)
        else:
            assert found == whole[: len(found)]


def test_a_crash_loses_under_a_second(fly):
    found = replay(FlightLog(fly("host-crash@2.45").log))
    assert 1.45 < found.duration_s < 2.45
    assert (found.complete, found.differing_ticks) == (False, 0)


def test_a_full_disk_ends_the_log_and_changes_nothing_else(fly, tmp_path):
    usual, world = fly(), tmp_path / "world.json"
    full = fly("disk-full@1.2", world=world)
    assert full.as_json() == usual.as_json()
    assert full.unwritten == ("the flight log ends at 1.0 s: No space left on device",)
    assert len(ticks(full.log)) == 50
    assert checkpoints.load(robot_folder(True, world)).outcome == "reached"


def test_a_stalled_disk_drops_ticks_and_never_the_bookmark(tmp_path, monkeypatch):
    monkeypatch.setattr(sinks, "BACKLOG", 10)
    distant = sinks.ProcessLogSink(tmp_path / "log.mcap", HEADING | {"simulated": False}, tmp_path)
    os.kill(distant._process.pid, signal.SIGSTOP)
    for number in range(500):
        entry = "/tick", number / 50, {"number": number, "stop": "x" * 50_000}
        distant.write(sinks.Batch([entry], {"briefing": {}, "phase": number}))
    os.kill(distant._process.pid, signal.SIGCONT)
    (trouble,) = distant.close()
    assert f" {500 - len(ticks(tmp_path / 'log.mcap'))} ticks are missing" in trouble
    assert checkpoints._pages(tmp_path)[-1]["phase"] == 499


def test_the_bookmark_outlives_the_logs_writer(tmp_path, until):
    distant = sinks.ProcessLogSink(tmp_path / "log.mcap", HEADING, tmp_path)
    distant._process.kill()
    distant._process.join()
    for phase in ("curl", "stride"):
        distant.write(sinks.Batch([], {"briefing": {}, "phase": phase}))
        until(
            lambda wanted=phase: wanted in [page["phase"] for page in checkpoints._pages(tmp_path)]
        )
    assert "unfinished" in distant.close()[0]


def test_a_torn_bookmark_gives_way_to_the_one_before(tmp_path):
    marks = checkpoints.CheckpointWriter(tmp_path)
    for phase in ("loosen", "curl", "stride"):
        marks.write({"briefing": {"simulated": True}, "phase": phase})
    slots = [tmp_path / name for name in checkpoints.SLOTS]
    assert {slot.stat().st_size for slot in slots} == {checkpoints.SLOT_BYTES}
    for slot in slots:
        slot.write_bytes(slot.read_bytes().replace(b"stride", b"strode"))
    assert [page["phase"] for page in checkpoints._pages(tmp_path)] == ["curl"]


def test_old_logs_make_way(monkeypatch):
    folder = files.default_log(simulated=False).parent
    for number in range(60):
        (log := folder / f"{number:02}.mcap").write_bytes(b"x" * 10)
        os.utime(log, (number, number))
    (folder / "notes.txt").touch()
    files.default_log(simulated=True)
    assert len(list(folder.iterdir())) == 61
    files.default_log(simulated=False)
    assert min(folder.iterdir()).name == "11.mcap"
    monkeypatch.setattr(files, "MOST_BYTES", 5)
    files.default_log(simulated=False)
    assert sorted(path.name for path in folder.iterdir()) == ["59.mcap", "notes.txt"]


def test_an_exception_outside_the_controller_ends_in_a_hold(fly):
    def break_link(session, tick):
        exchange = partial(type(session.link).exchange, session.link)

        def failing(command):
            if 1.5 < session.clock.now() < 1.55:
                raise ZeroDivisionError
            return exchange(command)

        session.link.exchange = failing

    def break_display(session, tick):
        return 1 / (tick.clock_s < 1.5)

    for watcher in (break_link, break_display):
        result = fly(watchers=[watcher])
        assert (result.outcome, result.truth.fell) == ("held", False)
        assert "ZeroDivisionError" in result.reason
        assert replay(FlightLog(result.log)).differing_ticks == 0


def test_a_log_of_the_first_format_still_opens(pcrobot, tmp_path):
    shutil.copy(Path(__file__).with_name("format-1.mcap"), tmp_path)
    done = pcrobot("replay", "format-1.mcap", "--report", "old.html", "--json")
    assert (done.json["ticks"], done.json["outcome"]) == (64, "fell")
    assert done.returncode == (0 if done.json["identical"] else 1)
    assert "g1 is moving from 300" in (tmp_path / "old.html").read_text()


def test_what_is_not_a_log_is_refused(tmp_path, monkeypatch):
    (tmp_path / "text").write_text("pole = 1")
    (tmp_path / "empty").touch()
    foreign = Writer(str(tmp_path / "foreign"))
    foreign.start()
    foreign.finish()
    writer.LogWriter(tmp_path / "hollow", HEADING).finish()
    monkeypatch.setattr(writer, "FORMAT_VERSION", 2)
    writer.LogWriter(tmp_path / "newer", HEADING).finish()
    for name, words in {
        "text": "not an MCAP file",
        "empty": "is empty",
        "absent": "No such file",
        ".": "Is a directory",
        "foreign": "not one that pcrobot wrote",
        "hollow": "not as pcrobot writes",
        "newer": "format_version is 2",
    }.items():
        with pytest.raises(InputError, match=words):
            replay(FlightLog(tmp_path / name))
