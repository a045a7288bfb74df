"""The faults and build mistakes that `--fault` can ask for. Light enough to import for --help."""

import difflib
import math
from collections.abc import Callable, Collection, Iterable
from dataclasses import dataclass
from enum import Enum

from config.errors import InputError
from config.parts import BODIES, GRIPPERS, JOINTS, SERVOS

ALL = "all"
CLOCK_STEP_S = 3 * 3600
STALL_S, STALL_EVERY_S = 0.3, 2.0


class Need(Enum):
    """What a run must have for a fault to act. The value says so to a user."""

    SERIAL = "--link serial"
    CAMERA = "a climb by camera, without --known-map"
    POLE = "the robot on the pole"


@dataclass(frozen=True)
class Kind:
    effect: str
    targets: tuple[str, ...] = ()
    lasts_s: float = math.inf
    need: Need | None = None
    imu_flag: str = ""  # the attribute of the fake chip that it sets


TIMED = {
    "i2c-nack": Kind("half of all transfers fail for 0.5 s", lasts_s=0.5),
    "i2c-stuck": Kind("an IMU holds SDA low until it is cleared", BODIES, imu_flag="will_stick"),
    "pca-reset": Kind("the PCA9685's registers return to their power-on values"),
    "pca-misread": Kind("the PCA9685's mode and prescaler each read back wrong, once"),
    "pca-extclk": Kind("the PCA9685's external-clock bit sticks, which stops its pulses"),
    "imu-reset": Kind("an IMU's registers return to their power-on values", BODIES),
    "imu-frozen": Kind("an IMU repeats one sample", BODIES, imu_flag="frozen"),
    "imu-dead": Kind("an IMU stops answering", BODIES, imu_flag="dead"),
    "imu-shifted": Kind("an IMU's samples arrive shifted by one bit", BODIES, imu_flag="shifted"),
    "imu-axis-dead": Kind("an IMU's gyro reads zero about z", BODIES, imu_flag="gyro_z_dead"),
    "imu-spikes": Kind("2% of an IMU's samples have bytes swapped", BODIES, imu_flag="spiking"),
    "servo-weak": Kind("a joint has 60% of its torque", JOINTS),
    "servo-stall": Kind("a joint jams", JOINTS),
    "horn-skip": Kind("a joint's horn skips one tooth, 14.4 degrees", JOINTS),
    "servo-power": Kind("all servos lose power, which no software survives"),
    "grip-miss": Kind("the next jaw to close stays open", GRIPPERS, need=Need.POLE),
    "slick": Kind("the next jaw to close lands on friction 0.1", GRIPPERS, need=Need.POLE),
    "button-noise": Kind("the hold button's pin reads as pressed for one tick", lasts_s=0.02),
    "battery-misread": Kind("the pack's voltage, where it is measured, reads full scale"),
    "serial-noise": Kind("1% of bytes are corrupted for 2 s", lasts_s=2, need=Need.SERIAL),
    "serial-unplug": Kind("the board's cable comes out", need=Need.SERIAL),
    "board-reset": Kind("the firmware restarts", need=Need.SERIAL),
    "camera-stale": Kind("frames are 2 s old for 3 s", lasts_s=3, need=Need.CAMERA),
    "camera-dead": Kind("the camera gives no more frames", need=Need.CAMERA),
    "camera-frozen": Kind("the camera repeats one picture, with new times", need=Need.CAMERA),
    "camera-covered": Kind("something dark covers the lens", need=Need.CAMERA),
    "host-crash": Kind("the controller dies without warning", need=Need.POLE),
    "host-stall": Kind("the computer stalls for 0.3 s in every 2 s", need=Need.POLE),
    "clock-step": Kind("the time of day jumps three hours ahead", need=Need.POLE),
    "disk-full": Kind("nothing more can be written to disk", need=Need.POLE),
}
MISTAKES = {
    "servo-reversed": Kind("a servo turns the other way", SERVOS),
    "servo-swapped": Kind("a servo and its neighbour have each other's channels", SERVOS),
    "servo-dead": Kind("a servo is not connected", SERVOS),
    "servo-gain": Kind("a servo turns 5% too far or too little", (*SERVOS, ALL)),
    "horn-offset": Kind("a horn is fitted 8 to 10 degrees off", (*SERVOS, ALL)),
    "imu-swapped": Kind("an IMU and its neighbour have each other's mux channels", BODIES),
    "imu-clone": Kind("an IMU is a look-alike chip", (*BODIES, ALL)),
    "clock-error": Kind("the PCA9685's oscillator is 6% off"),
    "mux-clash": Kind("the mux is left at 0x70, where the PCA9685 also answers"),
    "uncalibrated": Kind("nothing has been measured yet"),
}
KINDS = TIMED | MISTAKES


@dataclass(frozen=True)
class InjectedFault:
    kind: str
    target: str | None = None
    at_s: float | None = None  # from the start of the command; None for a build mistake

    def __str__(self) -> str:
        target = f":{self.target}" if self.target else ""
        return self.kind + target + ("" if self.at_s is None else f"@{self.at_s:.12g}")


def parse_fault(text: str) -> InjectedFault:
    """Read KIND[:TARGET]@SECONDS, or KIND[:TARGET] for a build mistake."""
    what, timed, when = (part.strip() for part in text.lower().partition("@"))
    name, aimed, target = (part.strip() for part in what.partition(":"))

    def refusal(complaint: str) -> InputError:
        return InputError(f"--fault {text}: {complaint}")

    if name not in KINDS:
        near = "".join(f"did you mean {n}? " for n in difflib.get_close_matches(name, KINDS, 1))
        raise refusal(f"no such kind; {near}The kinds are {', '.join(KINDS)}.")
    targets = KINDS[name].targets
    if aimed and target not in targets:
        raise refusal(f"use one of {', '.join(targets)}." if targets else "it takes no target.")
    if name in MISTAKES:
        if timed:
            raise refusal("a build mistake is there from the start; leave out the time.")
        return InjectedFault(name, target or None)
    try:
        at_s = float(when)
    except ValueError:
        at_s = math.nan
    if not 0 <= at_s < math.inf:
        raise refusal(f"give a time of 0 or more seconds, as in {what}@2.5.")
    return InjectedFault(name, target or None, at_s)


def parse_faults(faults: Iterable[str | InjectedFault] | None) -> tuple[InjectedFault, ...]:
    return tuple(parse_fault(str(fault)) for fault in faults or ())


def refuse_idle(faults: Iterable[InjectedFault], present: Collection[Need]) -> None:
    """Refuse a fault that would have nothing to act on."""
    for fault in faults:
        need = KINDS[fault.kind].need
        if need is not None and need not in present:
            raise InputError(f"--fault {fault} would do nothing here; it needs {need.value}.")


class Schedule:
    """Says which timed faults have struck, to whichever part of the simulator they act in."""

    def __init__(self, faults: Iterable[InjectedFault], elapsed_s: Callable[[], float]) -> None:
        self._elapsed_s = elapsed_s
        self._timed = [(f.at_s - 1e-9, f) for f in faults if f.at_s is not None]
        self.rewind()

    def rewind(self) -> None:
        self._untaken = list(self._timed)

    def active(self, kind: str) -> bool:
        """True for as long as a fault of this kind lasts."""
        lasts_s = TIMED[kind].lasts_s
        return any(
            fault.kind == kind and 0 <= self._elapsed_s() - at_s < lasts_s
            for at_s, fault in self._timed
        )

    def stall_s(self, after_s: float) -> float:
        """How much longer the computer would be stalled, if it were to wake after this long."""
        for at_s, fault in self._timed:
            since_s = self._elapsed_s() + after_s - at_s
            if fault.kind == "host-stall" and since_s >= 0:
                return max(0.0, STALL_S - since_s % STALL_EVERY_S)
        return 0.0

    def take(self, kind: str) -> InjectedFault | None:
        """A fault of this kind whose time has come, each given out once."""
        for at_s, fault in self._untaken:
            if fault.kind == kind and self._elapsed_s() >= at_s:
                self._untaken.remove((at_s, fault))
                return fault
        return None
