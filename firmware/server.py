"""The board's end of the protocol: turns frames into orders for the spine, and answers them."""

from drivers.portable.mpu6050 import SAMPLE_BYTES
from firmware import codes, wire
from firmware.limits import WORDS, Limits
from firmware.spine import Spine
from firmware.survey import pulse_period_ns, survey

# A write to a USB port that is open but unread blocks, so the board speaks only when spoken to.
STATUSES_PER_COMMAND = 4

_H_VERSION, _H_SETTINGS, _H_LIMITS = 7, 8, 12


class Server:
    def __init__(self, spine: Spine, settings_crc: bytes, description: str) -> None:
        self.watchdog_armed = False
        self.quit = False
        self.heard_us = 0  # when the last command arrived
        self._spine = spine
        self._settings_crc = settings_crc
        self._description = description.encode()
        self._host = -1
        self._session = 0
        self._sequence = 0
        self._credit = 0
        self._rows = [[0] * codes.SERVOS for _ in range(wire.MOST_ROWS)]
        self._status = bytearray(wire.STATUS_BYTES)

    def pulsing(self) -> bool:
        return any(self._spine.motion.counts)

    def handle(self, payload: bytes, now_us: int) -> "bytes | None":
        """Act on one payload, and return the frame that answers it at once, if any does."""
        kind, session, sequence = payload[0], wire.get(payload, 1, 3), wire.get(payload, 4, 3)
        if kind == wire.HELLO:
            return self._welcome(payload, session, sequence, now_us)
        if kind == wire.QUIT:
            self.quit = not self.pulsing()
        elif session and session == self._session and wire.is_after(sequence, self._sequence):
            self._sequence = sequence
            self.heard_us = now_us
            if kind == wire.COMMAND:
                self._command(payload)
            elif not self._spine.motion.moving():
                return self._answer(kind)
        return None

    def status(self, age_us: int) -> "bytes | None":
        """The frame to send after a tick, if one is owed. `age_us` is the time since `heard_us`."""
        if not self._credit:
            return None
        self._credit -= 1
        spine, motion, out = self._spine, self._spine.motion, self._status
        wire.put_header(out, wire.STATUS, self._session, self._sequence)
        wire.put(out, wire.S_AGE, 2, min(max(age_us, 0) // wire.AGE_UNIT_US, 0xFFFF))
        out[wire.S_MODE] = motion.mode
        out[wire.S_FLAGS] = (
            wire.MOVING * motion.moving() | wire.PWM_OK * spine.pwm_ok | wire.BUTTON * spine.button
        )
        out[wire.S_PATH] = motion.path.number
        out[wire.S_STOP] = motion.path.stop
        wire.put(out, wire.S_QUEUED, 3, motion.path.queued)
        wire.put(out, wire.S_PLAYED, 3, motion.path.played)
        wire.put_row(out, wire.S_COUNTS, motion.counts)
        wire.put(out, wire.S_RESTORES, 2, min(spine.pwm_restores, 0xFFFF))
        wire.put(out, wire.S_BATTERY, 2, min(spine.battery_mv, 0xFFFF))
        out[wire.S_FRESH] = 0
        for body in range(codes.BODIES):
            imu, at = spine.imus.all[body], wire.S_IMUS + body * SAMPLE_BYTES
            out[wire.S_FRESH] |= imu.fresh << body
            out[at : at + SAMPLE_BYTES] = imu.sample
        return wire.seal(out)

    def _welcome(self, payload: bytes, host: int, sequence: int, now_us: int) -> bytes:
        agreed = (
            len(payload) == _H_LIMITS + 2 * WORDS
            and payload[_H_VERSION] == wire.VERSION
            and payload[_H_SETTINGS:_H_LIMITS] == self._settings_crc
        )
        if agreed and host != self._host:
            # The board picks the session, so replaying an old HELLO cannot revive old commands.
            self._host = host
            self._session = (self._session + now_us % 0xFFFFF) % wire.NUMBER_MASK + 1
            self._sequence = sequence
            self._credit = 0
            words = [wire.get(payload, _H_LIMITS + 2 * word, 2) for word in range(WORDS)]
            self._spine.motion.limits = Limits(words)
        flags = wire.PULSING * self.pulsing() | wire.WATCHDOG * self.watchdog_armed
        body = bytes((wire.VERSION,)) + self._settings_crc + bytes((flags,)) + self._description
        return wire.frame(wire.WELCOME, self._session if agreed else 0, sequence, body)

    def _command(self, payload: bytes) -> None:
        size = len(payload) - wire.C_ROWS
        count = size // wire.ROW_BYTES
        if size % wire.ROW_BYTES or not 0 <= count <= wire.MOST_ROWS:
            return
        if payload[wire.C_ORDER] > codes.DIVERT:
            return
        for row in range(count):
            wire.get_row(payload, wire.C_ROWS + row * wire.ROW_BYTES, self._rows[row])
        self._credit = STATUSES_PER_COMMAND
        self._spine.command(
            payload[wire.C_ORDER],
            payload[wire.C_PATH],
            wire.get(payload, wire.C_FIRST_ROW, 3),
            self._rows,
            count,
            payload[wire.C_COMPLETE] == 1,
        )

    def _answer(self, kind: int) -> "bytes | None":
        self._credit = 0
        if kind == wire.ASK_SURVEY:
            addresses, imus = survey(self._spine)
            body = bytes([len(addresses)] + addresses + [byte for imu in imus for byte in imu])
            return wire.frame(wire.SURVEY, self._session, self._sequence, body)
        if kind == wire.ASK_PERIOD:
            body = pulse_period_ns(self._spine).to_bytes(4, "little")
            return wire.frame(wire.PERIOD, self._session, self._sequence, body)
        return None
