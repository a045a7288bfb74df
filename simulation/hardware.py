"""Everything that the controller would find on a real robot: chips, buses, pins and a clock."""

import math
from collections.abc import Callable, Iterable

import numpy as np

from config.calibration import Calibration
from config.robot import Robot
from config.scenario import Scenario
from simulation.assembly import Assembly, aimed, sound_calibration
from simulation.build import AS_DESIGNED, TrueBuild
from simulation.chips.bus import Bus
from simulation.chips.mpu6050 import Mpu6050
from simulation.chips.pca9685 import SILENT, Pca9685
from simulation.chips.pins import Pins
from simulation.chips.sensing import Sensing
from simulation.chips.tca9548a import Tca9548a
from simulation.fault_injection import FaultInjector
from simulation.faults import InjectedFault, Schedule, parse_faults
from simulation.springs import STEP_S
from simulation.stepper import PACK_STEPS
from simulation.world import World
from simulation.world_format import HardwareState

# Times the test machine's CPU time. Assumed, from published one-core benchmarks.
SLOWDOWNS = {"pi5": 1.5, "pi4": 3.75}
_PARTS, _NOISE, _CALIBRATION = range(3)  # independent streams from one seed


class SimulatedHardware:
    """Time passes only in `sleep_until`, which makes this the controller's clock.

    With a scenario the robot starts on the pole, its PCA9685 already holding it there. Without
    one it starts cold, on the bench.
    """

    world: World

    def __init__(
        self,
        robot: Robot,
        scenario: Scenario | None,
        seed: int = 0,
        faults: Iterable[str | InjectedFault] = (),
        build: TrueBuild | None = None,
        two_buses: bool = False,
    ) -> None:
        self.robot, self.seed, self.build = robot, seed, build or AS_DESIGNED
        self.is_as_designed = self.build == AS_DESIGNED  # but for any mistakes
        parsed = parse_faults(faults)
        timed = [aimed(fault, seed) for fault in parsed if fault.at_s is not None]
        mistakes = [fault for fault in parsed if fault.at_s is None]
        self.assembly = assembly = Assembly(robot, seed, mistakes, self.build)
        self.slowdown = SLOWDOWNS[self.build.host.computer]
        self.servos_powered = True

        self.pca = Pca9685(robot.wiring.pca9685_address, assembly.oscillator_hz)
        self.imus = [Mpu6050(b, robot.imu.address, i) for b, i in enumerate(assembly.identities)]
        branches = dict(zip(assembly.branches, self.imus, strict=True))
        self.mux = Tca9548a(assembly.mux_address, branches)
        self.servo_bus = Bus([self.pca] if two_buses else [self.pca, self.mux], seed)
        self.imu_bus = Bus([self.mux], seed + 1) if two_buses else self.servo_bus
        self.pins = Pins(self.pca, robot.wiring.loopback_channel)
        parts, noise = self._random(_PARTS), self._random(_NOISE)
        self._sensing = Sensing(self.imus, STEP_S, parts, noise, self.build.imu)
        self._enter(World(robot, scenario, assembly.build, seed))

        self._now = self._started_s = self._stepped_s = self._host_free_s = 0.0
        self._steps = 0
        self._attached: dict[Callable[[float], float], float] = {}
        self.faults = Schedule(timed, lambda: self._now - self._started_s)
        self._injector = FaultInjector(self, timed)
        if scenario:
            plugged = zip(assembly.channels, self.world.holding_pulses_us(), strict=True)
            self.pca.start_pulsing({channel: us for channel, us in plugged if channel is not None})
        self._injector.before_opening()

    def now(self) -> float:
        return self._now

    def sleep_until(self, deadline_s: float) -> None:
        deadline_s, attached = max(deadline_s, self._host_free_s), self._attached
        deadline_s += self.faults.stall_s(max(0.0, deadline_s - self._now))
        for run in attached:
            attached[run] = run(self._now)
        while (steps := int((deadline_s + 1e-9 - self._stepped_s) / STEP_S)) > 0:
            self._run(1 if attached or self._injector.kinds else min(steps, PACK_STEPS))
            for run, wake_s in attached.items():
                if wake_s <= self._now + 1e-9:
                    self._sensing.update_chips(self.world.servos_working)
                    attached[run] = run(self._now)
        self._sensing.update_chips(self.world.servos_working)
        self._now = max(self._now, deadline_s)

    def redraw_noise(self, seed: int) -> None:
        """The same parts, with their sensors' noise as another seed would have it."""
        self._sensing.random = np.random.default_rng([_NOISE, seed])

    def occupy_host(self, seconds: float) -> None:
        """The host cannot wake from its next sleep for this long, so a tick may come late."""
        self._host_free_s = max(self._host_free_s, self._now) + seconds

    def attach(self, run: Callable[[float], float]) -> None:
        """Call `run(now_s)` as each sleep begins, and again at the time that it returns."""
        self._attached[run] = -math.inf

    def calibration(self) -> Calibration:
        """What has been measured before the first command: nothing, or all but its mistakes."""
        if not self.build.precalibrated:
            return Calibration()
        random = self._random(_CALIBRATION)
        sound = sound_calibration(self.robot, self.pca.oscillator_hz, self._sensing, random)
        return Calibration.model_validate(sound.model_dump(exclude=self.assembly.unmeasured))

    def servo_pulses_us(self) -> list[float | None]:
        """What reaches each servo, by way of the channel that it is really plugged into."""
        pins = self.pca.pulses_us if self.servos_powered else SILENT
        return [None if channel is None else pins[channel] for channel in self.assembly.channels]

    def carry_to(self, scenario: Scenario | None) -> None:
        """Put the robot at the start of `scenario`, or hang it in a vice.

        The chips carry on, and the servos keep their pulses, their heat and their faults.
        """
        servos, pulses_us = self.world.snapshot().servos, self.servo_pulses_us()
        self._enter(World(self.robot, scenario, self.assembly.build, self.seed, servos, pulses_us))

    def clamp(self, gripper: str) -> None:
        """On the bench, put this gripper in the vice. All else stays as it is."""
        if gripper != self.world.clamped:
            state = self.world.snapshot()
            self.world = World(self.robot, None, self.assembly.build, self.seed, clamped=gripper)
            self.world.restore(state)

    def snapshot(self) -> HardwareState:
        return HardwareState(
            physics=self.world.snapshot(),
            servos_powered=self.servos_powered,
            pca9685=self.pca.snapshot(),
            mux=self.mux.control,
            imus=[imu.snapshot() for imu in self.imus],
        )

    def restore(self, state: HardwareState) -> None:
        self.clamp(state.physics.clamped)
        self.world.restore(state.physics)
        self.servos_powered = state.servos_powered
        self.pca.restore(state.pca9685)
        self.mux.select(state.mux)
        for imu, saved in zip(self.imus, state.imus, strict=True):
            imu.restore(saved)
        self._now = self._started_s = self._stepped_s = round(self.world.time_s, 6)
        self._steps = 0
        self.faults.rewind()
        self._injector.before_opening()

    def _enter(self, world: World) -> None:
        self.world = world
        self._sensing.on_pole = world.scenario is not None
        if world.scenario is None:
            world.turn_bench(world.body_poses()[0, :3, 0])  # g1's jaws straight up

    def _run(self, steps: int) -> None:
        """Nothing is written meanwhile, so the pulses change only as the next PWM cycle begins."""
        if self._injector.kinds:
            self._injector.step()
        before_cycle = min(int(self.pca.to_next_cycle_s / STEP_S - 1e-6), steps - 1)
        self.pca.advance(steps * STEP_S)
        self.world.advance(steps * STEP_S, self.servo_pulses_us(), before_cycle, self._sensing.feel)
        self._steps += steps
        self._now = self._stepped_s = self._started_s + self._steps * STEP_S

    def _random(self, stream: int) -> np.random.Generator:
        return np.random.default_rng([stream, self.seed])
