"""A bad line: frames corrupted, truncated, repeated and reordered."""

import math
import random
import subprocess
import sys
from pathlib import Path

import pytest

from controller.links import frames
from controller.links.counts import CountMap
from controller.links.frames import settings_crc
from controller.links.messages import TICK_S, Command, Order
from drivers.serial_port import SerialPort
from firmware import rows, viper_codec, wire

FRAMES = 20_000
PER_BURST = 50
READ_BYTES_PER_S = 20_000  # by a board that is also ticking
# A damaged frame can swallow what follows it, up to the length that it announced.
GAP = b"\n" * 40


class Line:
    """A host that keeps every frame it has made."""

    def __init__(self, wired):
        wired.link.close()
        self.wired, self.port = wired, SerialPort(str(wired.board.cable.name))
        self.port.open()
        self.reader, self.sequence, self.session, self.old = wire.Reader(), 0, 0, []
        robot = wired.hardware.robot
        limits = CountMap(robot, wired.hardware.calibration()).limits()
        self.hello = frames.hello_body(settings_crc(robot), limits)

    def frame(self, command):
        self.sequence += 1
        return wire.frame(wire.COMMAND, self.session, self.sequence, frames.command_body(command))

    def send(self, data):
        self.port.write(data)
        self.wired.wait(TICK_S * math.ceil(0.5 + len(data) / READ_BYTES_PER_S / TICK_S))
        return list(filter(None, map(self.reader.feed, self.port.read())))

    def shake_hands(self, host):
        self.old.append(wire.frame(wire.HELLO, host, self.sequence, self.hello))
        welcomes = filter(None, map(frames.read_welcome, self.send(self.old[-1])))
        self.session = list(welcomes)[-1].session

    def status(self, command):
        self.old.append(self.frame(command))
        return frames.read_status(self.send(self.old[-1])[-1], 0)


def damaged(frame, draw):
    data, at = bytearray(frame), draw.randrange(frame.index(b":"), len(frame) - 1)
    match draw.randrange(4):
        case 0:
            data[at] ^= draw.randrange(1, 256)
        case 1:
            data[at : at + 8] = bytes(byte ^ draw.randrange(1, 256) for byte in data[at : at + 8])
        case 2:  # never the colon: the frame before, if truncated, could supply what was lost
            del data[max(at, 4) : at + draw.randint(2, 8)]
        case 3:
            data[at:] = draw.choice([b"", b"\n"])
    return bytes(data)


def test_twenty_thousand_bad_frames_move_nothing(wire_up):
    """Any of them would move j3 or let go of it, if it were obeyed."""
    wired, draw = wire_up("micropython", on_pole=False), random.Random(0)
    line = Line(wired)

    def move(path, count):
        return Command(Order.BENCH, path, 0, ((0, 0, 0, count, 0, 0),), True)

    line.shake_hands(host=1)
    for path in range(1, 20):
        assert line.status(move(path, 300 + path)).counts[3] == 300 + path
    wired.wait(0.04)
    pulses = wired.watch_pulses()
    for tick in range(FRAMES // PER_BURST):
        if tick % 200 == 0:
            line.shake_hands(host=2 + tick)
        tempting = [line.frame(move(99, 400)), line.frame(Command(Order.RELEASE))]
        overtaking = line.frame(Command())
        # A replayed HELLO ends the session, after which even sound frames are ignored.
        old = [f for f in line.old if tick % 200 == 199 or len(f) < 60]
        line.send(
            b"".join(damaged(draw.choice(tempting), draw) for _ in range(PER_BURST - 20))
            + GAP
            + overtaking
            + b"".join([*tempting, *draw.choices(old, k=18)])
        )
        if tick % 200 == 198:
            assert line.status(Command()).path == 19
    assert all(seen == pulses[0] for seen in pulses) and wired.board.boots == 1
    line.shake_hands(host=0)
    assert line.status(move(99, 325)).counts[3] == 325
    line.port.close()


def test_sound_frames_full_of_nonsense_crash_nothing_and_break_no_rule(wire_up):
    wired, draw = wire_up("micropython"), random.Random(0)
    line = Line(wired)
    line.shake_hands(host=1)
    pulses = wired.watch_pulses()
    for _ in range(150):
        data = b":" + draw.randbytes(300) + b"\n"
        for _ in range(10):
            line.sequence += 1
            order = draw.choice([0, 1, 3, 4, 5, 6, 255])  # 2 would say that it is off the pole
            body = bytes([order, draw.randrange(3), 0, 0, 0, 1]) + draw.randbytes(18)
            kind = draw.choice([wire.COMMAND, draw.randrange(12)])
            data += wire.frame(kind, line.session, line.sequence, body[: draw.randrange(25)])
        line.send(data)
    while line.send(GAP * 7):  # until it has answered all the surveys among them
        wired.wait(0.3)
    assert line.status(Command()).pwm_ok and wired.board.boots == 1
    assert all(None not in seen for seen in pulses)
    line.port.close()


@pytest.mark.parametrize("count", [-1, 4096 + 300])
def test_a_count_too_big_for_the_wire_cannot_wrap_into_range(count):
    payload = bytes(wire.HEADER_BYTES) + frames.command_body(Command(rows=((count, *[300] * 5),)))
    row = [0] * 6
    rows.unpack(payload, wire.C_ROWS, row, 1)
    assert row == [4095, *[300] * 5]


def test_a_short_coverage_guided_run_finds_nothing(tmp_path):
    pytest.importorskip("atheris")
    script = Path(__file__).parents[2] / "benchmarks" / "fuzz_wire.py"
    flags = ["-seed=1", "-runs=600", "-len_control=0", "-max_len=300"]
    done = subprocess.run([sys.executable, script, *flags], cwd=tmp_path, capture_output=True)
    assert done.returncode == 0 and b"Done 600 runs" in done.stderr, done.stderr[-2000:]


@pytest.mark.parametrize("size", [7, 8, 9, wire.STATUS_BYTES])
def test_the_viper_codec_seals_as_the_plain_one_does(size):
    payload = bytearray(random.Random(size).randbytes(size))
    frame = bytearray(wire.seal(bytearray(size)))
    viper_codec.seal_into(payload, size, frame)
    assert frame == wire.seal(payload)
