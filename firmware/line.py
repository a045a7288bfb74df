"""The board's end of the serial line: frames are read in bulk, into buffers that are made once."""

from firmware import wire

TYPE_CHECKING = False
if TYPE_CHECKING:
    from typing import Any


class Line:
    """`codec` is `firmware.wire`, or `firmware.viper_codec` where the board can run that."""

    def __init__(self, source: "Any", sink: "Any", codec: "Any") -> None:
        self.payload = bytearray(wire.LONGEST_FRAME)
        self.write = sink.write
        self._read = source.readinto
        self._read_line = source.readline
        self._unseal = codec.unseal_into
        self._seal = codec.seal_into
        self._text = bytearray(wire.LONGEST_FRAME + 1)
        self._status_frame = bytearray(wire.frame(0, 0, 0, bytes(wire.STATUS_BODY_BYTES)))

    def wait_for_text(self) -> int:
        """Block until something has come, and return how many characters of it to `decode`."""
        text = self._text
        self._read(text, 1)
        if text[0] != wire.ANNOUNCE:
            return self._skip_line() if text[0] == wire.START else 0
        self._read(text, 3)
        if text[2] != wire.START:
            return 0
        length = 4 * (text[0] - wire.NO_LENGTH)
        if text[0] != text[1] or not 0 < length <= wire.LONGEST_FRAME:
            return self._skip_line()
        self._read(text, length + 1)
        return length if text[length] == wire.END else 0

    def decode(self, length: int) -> int:
        """The size of what is now in `payload`, or 0 if the text was no sound frame."""
        return self._unseal(self._text, length, self.payload)

    def send_status(self, status: bytearray) -> None:
        self._seal(status, wire.STATUS_BYTES, self._status_frame)
        self.write(self._status_frame)

    def _skip_line(self) -> int:
        """After noise. A byte at a time, a long frame would overflow an ESP32's buffer."""
        self._read_line(wire.LONGEST_FRAME + 1)
        return 0
