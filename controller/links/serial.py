"""The link to a spine that runs on a MicroPython board."""

from collections.abc import Iterator
from contextlib import suppress

from config.calibration import Calibration
from config.errors import HardwareError
from config.robot import Robot
from controller.links import frames
from controller.links.counts import CountMap
from controller.links.frames import settings_crc
from controller.links.messages import TICK_S, Command, Status, Survey
from drivers.clock import Clock
from drivers.serial_port import SerialPort
from firmware import wire

HANDSHAKE_S = 4.0  # an ESP32 restarts when its port is opened
ANSWER_S = 3.0
ASK_AGAIN_S = 0.5
SILENCE_S = 0.3  # after which the board may have restarted, and is greeted again
RETRY_S = 0.1
COMMANDS_REMEMBERED = 64


class SerialLink:
    """Opens `port` and shakes hands, or raises HardwareError. After that it reconnects by itself.

    The board keeps its own time, so an exchange returns the status that followed the one before.
    """

    def __init__(
        self,
        robot: Robot,
        calibration: Calibration,
        port: SerialPort,
        clock: Clock,
        recorded_on_pole: bool = False,
    ) -> None:
        self._port = port
        self._clock = clock
        self._settings_crc = settings_crc(robot)
        self._limits = CountMap(robot, calibration).limits()
        self._recorded_on_pole = recorded_on_pole
        self._reader = wire.Reader()
        self._host = round(clock.now() * 1e6) & wire.NUMBER_MASK  # tells this run from the last
        self._sequence = 0
        self._session = 0
        self._welcome: frames.Welcome | None = None
        self._sent_s: dict[int, float] = {}
        self._status_s = self._welcome_s = self._retry_s = float("-inf")
        self._restart_unseen = False
        port.open()
        try:
            self.firmware = self._shake_hands()
        except HardwareError:
            port.close()
            raise

    def exchange(self, command: Command) -> Status | None:
        status = None
        for payload in self._receive():
            status = self._status(payload) or status
        if self._restart_unseen:
            # These rows were chosen for a path that the board has forgotten.
            command = Command(command.order)
            self._restart_unseen = status is None
        if self._clock.now() - self._status_s > SILENCE_S or not self._port.is_open:
            self._reconnect()
        self._send(wire.COMMAND, self._session, frames.command_body(command))
        return status

    def survey(self) -> Survey:
        return frames.read_survey(self._ask(wire.ASK_SURVEY, wire.SURVEY), self.firmware)

    def pulse_period_s(self) -> float | None:
        return int.from_bytes(self._ask(wire.ASK_PERIOD, wire.PERIOD), "little") / 1e9 or None

    def close(self) -> None:
        """The board brakes along whatever path it has, and holds."""
        self._port.close()

    def _shake_hands(self) -> str:
        for _ in self._ticks(HANDSHAKE_S):
            self._receive()
            if self._welcome is not None:
                break
            self._reconnect()
        welcome, name = self._welcome, self._port.name
        if welcome is None:
            raise HardwareError(
                f"{name}: the PCRobot firmware does not answer. Press the board's reset button; "
                "if it has never been flashed, run `pcrobot flash`."
            )
        if welcome.version != wire.VERSION:
            raise HardwareError(
                f"{name}: the firmware speaks protocol {welcome.version}, and this program "
                f"{wire.VERSION}. With the robot off the pole, run `pcrobot flash`."
            )
        if not welcome.session:
            raise HardwareError(
                f"{name}: the board was flashed for other wiring than the robot file describes. "
                "Give the --robot file it was flashed with, or run `pcrobot flash` with this one."
            )
        return welcome.firmware

    def _reconnect(self) -> None:
        now = self._clock.now()
        if now < self._retry_s:
            return
        self._retry_s = now + RETRY_S
        if not self._port.is_open:
            with suppress(HardwareError):
                self._port.open()
        hello = frames.hello_body(self._settings_crc, self._limits, self._recorded_on_pole)
        self._send(wire.HELLO, self._host, hello)

    def _send(self, kind: int, session: int, body: bytes = b"") -> None:
        self._sequence = (self._sequence + 1) & wire.NUMBER_MASK
        self._sent_s[self._sequence] = self._clock.now()
        self._sent_s.pop((self._sequence - COMMANDS_REMEMBERED) & wire.NUMBER_MASK, None)
        self._port.write(wire.frame(kind, session, self._sequence, body))

    def _receive(self) -> list[bytes]:
        """The payloads that answer recent frames of this session. Welcomes are dealt with here."""
        payloads = []
        for payload in filter(None, map(self._reader.feed, self._port.read())):
            _, session, sequence = frames.header(payload)
            if sequence not in self._sent_s:
                continue
            welcome = frames.read_welcome(payload)
            if welcome is None:
                if session == self._session:
                    payloads.append(payload)
            elif self._sent_s[sequence] > self._welcome_s:
                if self._welcome is not None and session != self._session:
                    self._restart_unseen = True
                    payloads.clear()
                self._welcome, self._session = welcome, session
                self._welcome_s = self._sent_s[sequence]
        return payloads

    def _status(self, payload: bytes) -> Status | None:
        kind, _, sequence = frames.header(payload)
        status = frames.read_status(payload, self._sent_s[sequence])
        if kind != wire.STATUS or status is None or status.time_s <= self._status_s:
            return None
        self._status_s = status.time_s
        return status

    def _ask(self, question: int, answer: int) -> bytes:
        ask_s = self._clock.now()
        for now in self._ticks(ANSWER_S):
            for payload in self._receive():
                if payload[0] == answer:
                    return payload[wire.HEADER_BYTES :]
            if now >= ask_s:
                self._reconnect()
                self._send(question, self._session)
                ask_s = now + ASK_AGAIN_S
        raise HardwareError(f"{self._port.name}: the board stopped answering. Check its cable.")

    def _ticks(self, seconds: float) -> Iterator[float]:
        for _ in range(round(seconds / TICK_S)):
            yield self._clock.now()
            self._clock.sleep_until(self._clock.now() + TICK_S)
