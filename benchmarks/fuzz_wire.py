"""Coverage-guided fuzzing of both ends of the wire protocol, with atheris.

    python -m benchmarks.fuzz_wire CORPUS_FOLDER -max_total_time=600

It carries on from what is in the folder. Each input is a script of noise, sound frames and
damaged ones, played to a board that is holding the pole. The viper code runs as ordinary Python,
so that an index out of range is an error.
"""

import base64
import binascii
import io
import re
import sys
import zlib
from contextlib import suppress

import atheris

with atheris.instrument_imports(include=["firmware", "controller.links.frames"]):
    from controller.links import frames
    from firmware import codes, viper_codec, wire
    from firmware.line import Line
    from firmware.server import Server
    from firmware.spine import Spine

from config.robot import load_robot
from controller.links.frames import spine_settings
from drivers.i2c import HostI2c
from simulation.chips.bus import Bus
from simulation.chips.pca9685 import Pca9685

LOW, HIGH, STEP, OPEN, SHUT = 125, 490, 12, 260, 350
LIMITS = [*[LOW] * 6, *[HIGH] * 6, *[STEP] * 6, OPEN, OPEN, SHUT, SHUT]
GRIPPING = [300, 300, 300, 300, SHUT, SHUT]
SETTINGS, SETTINGS_CRC = spine_settings(load_robot()), b"1234"
HELLO = wire.frame(wire.HELLO, 1, 0, frames.hello_body(SETTINGS_CRC, LIMITS))
TICKS_A_FRAME = 3


class Console(io.BytesIO):
    """Raises EOFError where a board would block."""

    def readinto(self, into, size):
        data = self.read(size)
        if len(data) < size:
            raise EOFError
        into[:size] = data

    def readline(self, most):
        line = super().readline(most)
        if len(line) < most and not line.endswith(b"\n"):
            raise EOFError
        return line


def decoded(stream, codec):
    line, payloads = Line(Console(stream), io.BytesIO(), codec), []
    with suppress(EOFError):
        while True:
            if (length := line.wait_for_text()) and (size := line.decode(length)):
                payloads.append(bytes(line.payload[:size]))
    return payloads


def sound_payloads(stream):
    """By the manual, and with none of the code under test."""
    payloads = []
    for text in re.findall(rb":([A-Za-z0-9+/=]{16,250})\n", stream):
        with suppress(binascii.Error):
            sealed = base64.b64decode(text, validate=True)
            crc = zlib.crc32(sealed[:-4]).to_bytes(4, "little")
            if len(sealed) >= 11 and sealed[-4:] == crc and base64.b64encode(sealed) == text:
                payloads.append(sealed[:-4])
    return payloads


def holding_board():
    pca = Pca9685()
    channels = zip(SETTINGS["channels"], GRIPPING, strict=True)
    pca.start_pulsing({channel: count * 4.88 for channel, count in channels})
    i2c = HostI2c(Bus([pca]))
    spine = Spine(SETTINGS, i2c, i2c, None)
    server = Server(spine, SETTINGS_CRC, "")
    (hello,) = sound_payloads(HELLO)
    (welcome,) = sound_payloads(server.handle(bytearray(hello), len(hello), 0))
    return server, spine.motion, frames.header(welcome)[1]


def command_body(draw):
    body = bytearray(draw.ConsumeBytes(2).ljust(2, b"\0"))  # the order and the path
    body += bytes([draw.ConsumeIntInRange(0, 20), 0, 0, draw.ConsumeBool()])
    row, packed = list(GRIPPING), bytearray(wire.ROW_BYTES)
    for _ in range(draw.ConsumeIntInRange(0, wire.MOST_ROWS + 1)):
        row[draw.ConsumeIntInRange(0, 5)] = draw.ConsumeIntInRange(0, 511)
        wire.put_row(packed, 0, row)
        body += packed
    return body


def scripted_stream(data, session):
    draw, stream, sequence = atheris.FuzzedDataProvider(data), bytearray(), 0
    while draw.remaining_bytes():
        step = draw.ConsumeIntInRange(0, 4)
        sequence = sequence + draw.ConsumeIntInRange(-1, 2) & wire.NUMBER_MASK
        if step == 0:
            stream += draw.ConsumeBytes(draw.ConsumeIntInRange(1, 255))
        elif step == 1:
            kind = draw.ConsumeIntInRange(0, 10)
            body = draw.ConsumeBytes(draw.ConsumeIntInRange(0, 180))
            if kind != wire.ASK_SURVEY:  # which takes no input, and a long time
                stream += wire.frame(kind, session + draw.ConsumeBool(), sequence, body)
        elif step == 2 or not stream:
            stream += wire.frame(wire.COMMAND, session, sequence, command_body(draw))
        else:
            at = draw.ConsumeIntInRange(0, len(stream) - 1)
            stream[at : at + draw.ConsumeIntInRange(0, 3)] = draw.ConsumeBytes(step - 3)
    return bytes(stream)


def check_board(server, motion, session, payloads):
    commanded = benched = False
    last_sequence = 0
    for payload in payloads:
        kind, its_session, sequence = frames.header(payload)
        if its_session == session and 0 < (sequence - last_sequence) % 2**24 < 2**23:
            last_sequence = last_sequence if kind in (wire.HELLO, wire.QUIT) else sequence
            commanded |= kind == wire.COMMAND
            benched |= kind == wire.COMMAND and payload[7:8] == bytes([codes.TO_BENCH])
        server.handle(bytearray(payload), len(payload), 0)
        if server._session != session:
            return  # a sound HELLO has brought other limits
        for _ in range(TICKS_A_FRAME):
            before = list(motion.counts)
            motion.step()
            assert commanded or motion.counts == GRIPPING, "it moved with no sound command"
            for old, new in zip(before, motion.counts, strict=True):
                assert not new or LOW <= new <= HIGH, "it left its limits"
                assert not (old and new) or abs(new - old) <= STEP, "it jumped"
            assert benched or (all(motion.counts) and max(motion.counts[4:]) >= SHUT), "it let go"


def check_host(stream, sound):
    for payload in filter(None, map(wire.Reader().feed, stream)):
        assert payload in sound, "the host took a bad frame"
        frames.read_welcome(payload)
        frames.read_status(payload, 0.0)
        frames.read_survey(payload[wire.HEADER_BYTES :], "")


def play(data):
    server, motion, session = holding_board()
    stream = scripted_stream(data, session)
    sound, payloads = sound_payloads(stream), decoded(stream, viper_codec)
    assert payloads == decoded(stream, wire), "the two codecs differ"
    assert all(payload in sound for payload in payloads), "the board took a bad frame"
    check_board(server, motion, session, payloads)
    check_host(stream, sound)


if __name__ == "__main__":
    atheris.Setup(sys.argv, play)
    atheris.Fuzz()
