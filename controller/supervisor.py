"""Finds what is wrong on each tick, and looks up what to do about it."""

import math
from collections.abc import Callable

from config.robot import GRIPPERS
from config.tuning.control import Proving, Supervision
from controller.estimate import Estimator
from controller.faults import Fault, FaultCode, Response
from controller.imu_health import ImuHealth
from controller.links.messages import TICK_S, Status
from controller.modes import Mode


class Timekeeper:
    """It goes by the times in the statuses, so that a replay finds what its flight did."""

    def __init__(self) -> None:
        self.tempo = 1.0  # the share of the beat's ticks that the computer has lately made
        self.stall_s = 0.0  # the length of a stall that has only just ended
        self._ticks = self._stalled_at = 0
        self._offset_s: float | None = None  # of the clock from the count of ticks
        self._lost_s = 0.0

    @property
    def elapsed_s(self) -> float:
        return self._ticks * TICK_S + self._lost_s

    def tick(self, status: Status | None) -> float:
        """Returns the time that this tick stands for."""
        self._ticks += 1
        lost_s = self._newly_lost_s(status.time_s) if status else 0.0
        self._lost_s += lost_s
        if lost_s > Supervision.STALL_S:
            self.stall_s, self._stalled_at = lost_s, self._ticks
        else:
            period_s = TICK_S / self.tempo
            period_s += (TICK_S + lost_s - period_s) / Supervision.RECOVERED_TICKS
            self.tempo = TICK_S / period_s
        if self._ticks > self._stalled_at + Supervision.RECOVERED_TICKS:
            self.stall_s = 0.0
        return TICK_S + lost_s

    def _newly_lost_s(self, time_s: float) -> float:
        """A status can be old, and never early, so only a new greatest offset is lost time."""
        offset_s = time_s - self._ticks * TICK_S
        if self._offset_s is None:
            self._offset_s = offset_s
        lost_s = round(offset_s - self._offset_s, 6) if offset_s > self._offset_s + 1e-7 else 0.0
        self._offset_s += lost_s
        return lost_s


class Supervisor:
    """`tell` records an event."""

    def __init__(self, imus: ImuHealth, tell: Callable[[str], None]) -> None:
        self.mode = Mode.CHECKING
        self.committed = False  # the swing is far enough on that landing beats turning back
        self.hold: Fault | None = None  # once set, it stays
        self.alarm: Fault | None = None  # the camera's, until it is next asked for a step
        self.time = Timekeeper()
        self.computer_is_late = False  # once it has been, the rest of the flight is made slowly
        self._imus = imus
        self.tell = tell
        self._observed: Fault | None = None
        self._silent_ticks = self._heard_ticks = 0
        self._deaf_ticks = self._paused_ticks = 0
        self._restores: int | None = None

    def judge(self, status: Status | None, estimator: Estimator, stop: str | None) -> None:
        """Take in one tick. A fault that is too long in passing becomes a hold."""
        is_late = self.time.stall_s or self.time.tempo < Supervision.SLOW_TEMPO
        if is_late and not self.computer_is_late:
            self.computer_is_late = True
            self.tell("the computer is running late, so the robot goes slowly; run pcrobot doctor")
        fault = self._observed = self._observe(status, estimator)
        response = fault.code.responses[Mode.PAUSED] if fault else Response.CONTINUE
        self._paused_ticks = self._paused_ticks + 1 if response == Response.PAUSE else 0
        if stop:
            self.hold = self.hold or Fault(FaultCode.STOPPED, stop)
        elif response == Response.HOLD or self._paused_ticks > Supervision.LONGEST_PAUSE_TICKS:
            self.hold = self.hold or fault

    def response(self, fault: Fault) -> Response:
        if self.hold:
            return Response.HOLD
        response = fault.code.responses[self.mode]
        if response == Response.LAND:
            return Response.CONTINUE if self.committed else Response.REPLAN
        return response

    def interruption(self) -> Fault | None:
        """The gravest fault that should stop what the robot is doing now."""
        faults = filter(None, (self.hold, self._observed, self.alarm))
        gravest = max(faults, key=self.response, default=None)
        return gravest if gravest and self.response(gravest) != Response.CONTINUE else None

    def _observe(self, status: Status | None, estimator: Estimator) -> Fault | None:
        if self._is_silent(status):
            return Fault(FaultCode.LINK_SILENT, "the board is not answering on the serial link")
        if status is None:
            return None
        self._deaf_ticks = 0 if status.pwm_ok else self._deaf_ticks + 1
        if self._restores is not None and status.pwm_restores > self._restores:
            self.tell("the PCA9685 had been reset, and was restored")
        self._restores = status.pwm_restores
        if status.button:
            return Fault(FaultCode.BUTTON, "the hold button was pressed")
        if stall_ms := self.time.stall_s * 1e3:
            return Fault(FaultCode.COMPUTER_LATE, f"the computer stalled for {stall_ms:.0f} ms")
        if self._deaf_ticks >= Supervision.DEAF_TICKS:
            return Fault(FaultCode.SERVO_DRIVER_SILENT, "the PCA9685 is not answering")
        lost = self._imus.lost(Supervision.BLIND_TICKS)
        if len(lost) > 1:
            return Fault(FaultCode.IMUS_LOST, ", and ".join(lost))
        return _slipping(estimator)

    def _is_silent(self, status: Status | None) -> bool:
        self._heard_ticks = self._heard_ticks + 1 if status else 0
        was_silent = self._silent_ticks > Supervision.SILENT_TICKS
        if status is None:
            self._silent_ticks += 1
        elif not was_silent or self._heard_ticks >= Supervision.SILENT_TICKS:
            self._silent_ticks = 0
        return self._silent_ticks > Supervision.SILENT_TICKS


def creeping(estimator: Estimator) -> Fault | None:
    """On a round pole that leans, each grip lets the robot turn a little toward the underside."""
    if (crept := estimator.pole.crept()) < Supervision.CREPT_RAD:
        return None
    reason = f"the robot has crept {math.degrees(crept):.0f} degrees round the pole"
    return Fault(FaultCode.CREEPING, reason)


def _slipping(estimator: Estimator) -> Fault | None:
    """Whether the holder is being levered off its seat."""
    if not estimator.swinging:
        return None
    tilt = estimator.tilt(estimator.holder)
    if tilt <= Supervision.SLIPPING_RAD + min(estimator.seat_tilt, Proving.ROCK_RAD):
        return None
    name = GRIPPERS[estimator.holder]
    reason = f"{name} is slipping: it has tipped {math.degrees(tilt):.0f} degrees"
    return Fault(FaultCode.HOLDER_SLIPPING, reason)
