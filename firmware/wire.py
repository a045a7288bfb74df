"""Frames on the serial line, for both ends of it. docs/protocol.md describes them.

A frame is printable, so that none of its bytes means anything to MicroPython's console.
"""

from binascii import a2b_base64, b2a_base64, crc32

VERSION = 2

# The header, HELLO's first five bytes, WELCOME and QUIT are the same in every version, so that
# any `pcrobot flash` can ask any firmware whether it is holding on, and tell it to leave.
HELLO, WELCOME, QUIT, COMMAND, STATUS, ASK_SURVEY, SURVEY, ASK_PERIOD, PERIOD = range(1, 10)
HEADER_BYTES = 7  # kind (1), session (3), sequence number (3)
CRC_BYTES = 4
NUMBER_MASK = 0xFFFFFF  # 24 bits, which a 32-bit MicroPython handles without allocating

ROW_BYTES = 9
MOST_ROWS = 16  # keeps a frame within the 260-byte input buffer of an ESP32
LONGEST_FRAME = 250

# Where each field starts in the payload of a HELLO, a WELCOME, a COMMAND and a STATUS.
H_VERSION, H_SETTINGS, H_LIMITS, H_FLAGS = 7, 8, 12, 56
W_VERSION, W_FLAGS, W_TEXT = 7, 12, 13
C_ORDER, C_PATH, C_FIRST_ROW, C_COMPLETE, C_ROWS = 7, 8, 9, 12, 13
S_AGE, S_MODE, S_FLAGS, S_PATH, S_STOP, S_QUEUED, S_PLAYED = 7, 9, 10, 11, 12, 13, 16
S_COUNTS, S_RESTORES, S_BATTERY, S_FRESH, S_IMUS, S_WORK = 19, 28, 30, 32, 33, 103
STATUS_BYTES = 105
STATUS_BODY_BYTES = STATUS_BYTES - HEADER_BYTES

RECORDED_ON_POLE = 1  # HELLO's flag
PULSING, WATCHDOG = 1, 2  # WELCOME's flags
MOVING, PWM_OK, BUTTON = 1, 2, 4  # STATUS's flags
TIME_UNIT_US = 100

ANNOUNCE, START, END = 0x23, 0x3A, 0x0A  # a hash, a colon and a newline
NO_LENGTH = 0x40  # a frame's length is announced as this, plus one for every four characters


def put(payload: bytearray, at: int, size: int, value: int) -> None:
    """Store an unsigned number, low byte first."""
    for index in range(at, at + size):
        payload[index] = value & 255
        value >>= 8


def get(payload: "bytes | bytearray", at: int, size: int) -> int:
    value = 0
    while size:
        size -= 1
        value = value << 8 | payload[at + size]
    return value


def put_row(payload: bytearray, at: int, row: "list[int]") -> None:
    """Six counts of 12 bits, two to every three bytes."""
    for servo in (0, 2, 4):
        first, second = row[servo], row[servo + 1]
        payload[at] = first & 255
        payload[at + 1] = first >> 8 | (second & 15) << 4
        payload[at + 2] = second >> 4
        at += 3


def is_after(sequence: int, last: int) -> bool:
    return 0 < (sequence - last) & NUMBER_MASK <= NUMBER_MASK // 2


def seal(payload: bytearray) -> bytes:
    """The frame that carries `payload`."""
    line = b2a_base64(payload + crc32(payload).to_bytes(CRC_BYTES, "little"))
    length = NO_LENGTH + len(line) // 4
    return bytes((ANNOUNCE, length, length, START)) + line


def seal_into(payload: bytearray, size: int, frame: bytearray) -> None:
    frame[:] = seal(payload[:size])


def unseal_into(text: bytearray, length: int, payload: bytearray) -> int:
    """Decode `length` characters of `text`. Returns the payload's size, or 0 if it is damaged."""
    found = _unseal(memoryview(text)[:length]) or b""
    payload[: len(found)] = found
    return len(found)


def frame(kind: int, session: int, sequence: int, body: "bytes | bytearray" = b"") -> bytes:
    header = bytearray(HEADER_BYTES)
    header[0] = kind
    put(header, 1, 3, session)
    put(header, 4, 3, sequence)
    return seal(header + body)


class Reader:
    """Finds frames in a stream of bytes, in constant memory, and drops all that is damaged."""

    def __init__(self) -> None:
        self._text = memoryview(bytearray(LONGEST_FRAME))
        self._length = -1  # between frames

    def feed(self, byte: int) -> "bytes | None":
        """The payload of the frame that `byte` completes, if it does."""
        length = self._length
        if byte == START:
            self._length = 0
        elif byte == END or length == LONGEST_FRAME:
            self._length = -1
            if length > 0:
                return _unseal(self._text[:length])
        elif length >= 0:
            self._text[length] = byte
            self._length = length + 1
        return None


def _unseal(text: memoryview) -> "bytes | None":
    try:
        sealed = a2b_base64(text)
    except ValueError:
        return None
    if b2a_base64(sealed, newline=False) != text:  # the decoder skips what it does not know
        return None
    payload = sealed[:-CRC_BYTES]
    crc = int.from_bytes(sealed[-CRC_BYTES:], "little")
    return payload if len(payload) >= HEADER_BYTES and crc32(payload) == crc else None
