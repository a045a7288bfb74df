"""A bad line: frames corrupted, truncated, repeated and reordered."""

import random

import pytest

from controller.links import frames
from controller.links.counts import CountMap
from controller.links.messages import TICK_S, Command, Order
from controller.links.settings import settings_crc
from drivers.serial_port import SerialPort
from firmware import wire

FRAMES = 100_000
PER_TICK = 50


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
        self.wired.wait(TICK_S)
        return list(filter(None, map(self.reader.feed, self.port.read())))

    def shake_hands(self, host):
        self.old.append(wire.frame(wire.HELLO, host, self.sequence, self.hello))
        welcomes = filter(None, map(frames.read_welcome, self.send(self.old[-1])))
        self.session = list(welcomes)[-1].session

    def status(self, command):
        self.old.append(self.frame(command))
        return frames.read_status(self.send(self.old[-1])[-1], 0)


def damaged(frame, draw):
    data, at = bytearray(frame), draw.randrange(len(frame) - 1)
    match draw.randrange(4):
        case 0:
            data[at] ^= draw.randrange(1, 256)
        case 1:
            data[at : at + 8] = bytes(byte ^ draw.randrange(1, 256) for byte in data[at : at + 8])
        case 2:  # never the colon: the frame before, if truncated, could supply what was lost
            del data[max(at, 1) : at + draw.randint(2, 8)]
        case 3:
            data[at:] = draw.choice([b"", b"\n"])
    return bytes(data)


def test_a_hundred_thousand_bad_frames_move_nothing(wire_up):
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
    for tick in range(FRAMES // PER_TICK):
        if tick % 200 == 0:
            line.shake_hands(host=2 + tick)
        tempting = [line.frame(move(99, 400)), line.frame(Command(Order.RELEASE))]
        overtaking = line.frame(Command())
        # A replayed HELLO ends the session, after which even sound frames are ignored.
        old = [f for f in line.old if tick % 200 == 199 or len(f) < 60]
        line.send(
            b"".join(damaged(draw.choice(tempting), draw) for _ in range(PER_TICK - 20))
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
        data = b":" + draw.randbytes(300)
        for _ in range(10):
            line.sequence += 1
            order = draw.choice([0, 1, 3, 4, 5, 6, 255])  # 2 would say that it is off the pole
            body = bytes([order, draw.randrange(3), 0, 0, 0, 1]) + draw.randbytes(18)
            kind = draw.choice([wire.COMMAND, draw.randrange(12)])
            data += wire.frame(kind, line.session, line.sequence, body[: draw.randrange(25)])
        line.send(data)
    assert line.status(Command()).pwm_ok and wired.board.boots == 1
    assert all(None not in seen for seen in pulses)
    line.port.close()


@pytest.mark.parametrize("count", [-1, 4096 + 300])
def test_a_count_too_big_for_the_wire_cannot_wrap_into_range(count):
    payload = bytes(wire.HEADER_BYTES) + frames.command_body(Command(rows=((count, *[300] * 5),)))
    row = [0] * 6
    wire.get_row(payload, wire.C_ROWS, row)
    assert row == [4095, *[300] * 5]
