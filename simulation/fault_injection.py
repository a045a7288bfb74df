"""What timed faults do to the chips and the physics. The board, camera and host do their own."""

import math
from collections.abc import Iterable
from typing import Protocol

from config.robot import BODIES, GRIPPERS, SERVOS, Robot
from simulation.chips.bus import Bus
from simulation.chips.mpu6050 import Mpu6050
from simulation.chips.pca9685 import MODE1, PRESCALE, SLEEP, Pca9685
from simulation.chips.pins import Pins
from simulation.chips.tca9548a import Tca9548a
from simulation.faults import TIMED, InjectedFault, Schedule
from simulation.world import World

NACK_SHARE, WEAK_SHARE = 0.5, 0.6
JAW_MOVED_RAD = 0.02
TOOTH_RAD = math.tau / 25  # of a standard servo's spline
_ELSEWHERE = ("serial-", "board-", "camera-", "host-", "disk-", "clock-")
MISREAD_PRESCALE_BIT = 0x40
ADC_FULL_SCALE_MV = 3300


class Parts(Protocol):
    """The parts of the simulated hardware that a fault can act on."""

    faults: Schedule
    robot: Robot
    world: World
    pca: Pca9685
    mux: Tca9548a
    imus: list[Mpu6050]
    servo_bus: Bus
    imu_bus: Bus
    servos_powered: bool
    pins: Pins


class FaultInjector:
    def __init__(self, hardware: Parts, faults: Iterable[InjectedFault]) -> None:
        self._hardware = hardware
        self.kinds = sorted({f.kind for f in faults if not f.kind.startswith(_ELSEWHERE)})
        self._awaiting_a_jaw: list[InjectedFault] = []
        self._widest = dict.fromkeys(GRIPPERS, 0.0)  # each jaw's angle when last furthest open

    def before_opening(self) -> None:
        """A fault of the chips at 0 s is there before the command's first transfer.

        A reset is not, because it leaves nothing by which any program could tell the pulses.
        """
        hardware = self._hardware
        chips = ("i2c-", "imu-", "pca-misread", "pca-extclk", "battery-")
        self._strike([kind for kind in self.kinds if kind.startswith(chips)])
        for branch, imu in hardware.mux.branches.items():
            if isinstance(imu, Mpu6050) and imu.will_stick:  # the last program died in mid-read
                hardware.mux.select(1 << branch)
                imu.will_stick, imu.holds_sda = False, True

    def step(self) -> None:
        self._strike(self.kinds)
        if self._awaiting_a_jaw:
            self._watch_jaws()

    def _strike(self, kinds: Iterable[str]) -> None:
        hardware = self._hardware
        for kind in kinds:
            if kind == "i2c-nack":
                share = NACK_SHARE if hardware.faults.active(kind) else 0.0
                hardware.servo_bus.nack_share = hardware.imu_bus.nack_share = share
            elif kind == "button-noise":
                hardware.pins.pressed = hardware.faults.active(kind)
            else:
                while fault := hardware.faults.take(kind):
                    self._inject(fault)

    def _inject(self, fault: InjectedFault) -> None:
        hardware, target = self._hardware, fault.target or ""
        imus = dict(zip(BODIES, hardware.imus, strict=True))
        match fault.kind:
            case kind if flag := TIMED[kind].imu_flag:
                setattr(imus[target], flag, True)
            case "pca-reset":
                hardware.pca.reset()
            case "pca-misread":
                hardware.pca.misreads = {MODE1: SLEEP, PRESCALE: MISREAD_PRESCALE_BIT}
            case "pca-extclk":
                hardware.pca.latch_external_clock()
            case "imu-reset":
                imus[target].reset()
            case "servo-weak":
                hardware.world.weaken(target, WEAK_SHARE)
            case "horn-skip":
                hardware.world.skip_horn(target, TOOTH_RAD)
            case "servo-stall":
                hardware.world.jam(target)
            case "battery-misread":
                divider = hardware.robot.wiring.board.battery_divider
                hardware.pins.pack_mv = round(ADC_FULL_SCALE_MV * divider)
            case "servo-power":
                hardware.servos_powered = False
            case "grip-miss" | "slick":
                self._widest = dict.fromkeys(GRIPPERS, 0.0)
                self._awaiting_a_jaw.append(fault)

    def _watch_jaws(self) -> None:
        """Strike a jaw that is more than half open and has begun to close."""
        world = self._hardware.world
        angles = world.angles()
        for jaw in GRIPPERS:
            angle = angles[SERVOS.index(jaw)]
            self._widest[jaw] = min(self._widest[jaw], angle) if angle < 0 else 0.0
            if not self._widest[jaw] + JAW_MOVED_RAD < angle < 0:
                continue
            for fault in [f for f in self._awaiting_a_jaw if f.target in (None, jaw)]:
                self._awaiting_a_jaw.remove(fault)
                if fault.kind == "slick":
                    world.slicken(jaw)
                else:
                    world.jam(jaw)
