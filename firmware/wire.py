"""Frames on the serial line, for both ends of it. docs/protocol.md describes them.

A frame is printable, so that none of its bytes means anything to MicroPython's console.
"""

from binascii import a2b_base64, b2a_base64, crc32

VERSION = 1

# The header, HELLO's first five bytes, WELCOME and QUIT are the same in every version, so that
# any `pcrobot flash` can ask any firmware whether it is holding on, and tell it to leave.
HELLO, WELCOME, QUIT, COMMAND, STATUS, ASK_SURVEY, SURVEY, ASK_PERIOD, PERIOD = range(1, 10)
HEADER_BYTES = 7  # kind (1), session (3), sequence number (3)
CRC_BYTES = 4
NUMBER_MASK = 0xFFFFFF  # 24 bits, which a 32-bit MicroPython handles without allocating

ROW_BYTES = 9
MOST_ROWS = 16  # keeps a frame within the 260-byte input buffer of an ESP32
LONGEST_FRAME = 250

# Where each field starts in the payload of a WELCOME, a COMMAND and a STATUS.
W_VERSION, W_SETTINGS, W_FLAGS, W_TEXT = 7, 8, 12, 13
C_ORDER, C_PATH, C_FIRST_ROW, C_COMPLETE, C_ROWS = 7, 8, 9, 12, 13
S_AGE, S_MODE, S_FLAGS, S_PATH, S_STOP, S_QUEUED, S_PLAYED = 7, 9, 10, 11, 12, 13, 16
S_COUNTS, S_RESTORES, S_BATTERY, S_FRESH, S_IMUS, STATUS_BYTES = 19, 28, 30, 32, 33, 103

PULSING, WATCHDOG = 1, 2  # WELCOME's flags
MOVING, PWM_OK, BUTTON = 1, 2, 4  # STATUS's flags
AGE_UNIT_US = 100

_START, _END = 0x3A, 0x0A  # a colon and a newline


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
    for pair in range(3):
        put(payload, at + 3 * pair, 3, row[2 * pair] | row[2 * pair + 1] << 12)


def get_row(payload: bytes, at: int, row: "list[int]") -> None:
    for pair in range(3):
        both = get(payload, at + 3 * pair, 3)
        row[2 * pair] = both & 0xFFF
        row[2 * pair + 1] = both >> 12


def put_header(payload: bytearray, kind: int, session: int, sequence: int) -> None:
    payload[0] = kind
    put(payload, 1, 3, session)
    put(payload, 4, 3, sequence)


def is_after(sequence: int, last: int) -> bool:
    return 0 < (sequence - last) & NUMBER_MASK <= NUMBER_MASK // 2


def seal(payload: bytearray) -> bytes:
    """The frame that carries `payload`."""
    return b":" + b2a_base64(payload + crc32(payload).to_bytes(CRC_BYTES, "little"))


def frame(kind: int, session: int, sequence: int, body: "bytes | bytearray" = b"") -> bytes:
    header = bytearray(HEADER_BYTES)
    put_header(header, kind, session, sequence)
    return seal(header + body)


class Reader:
    """Finds frames in a stream of bytes, in constant memory, and drops all that is damaged."""

    def __init__(self) -> None:
        self._text = memoryview(bytearray(LONGEST_FRAME))
        self._length = -1  # between frames

    def feed(self, byte: int) -> "bytes | None":
        """The payload of the frame that `byte` completes, if it does."""
        length = self._length
        if byte == _START:
            self._length = 0
        elif byte == _END or length == LONGEST_FRAME:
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
