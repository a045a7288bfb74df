"""`PoleClimb-v0`: the simulated robot as a Gymnasium environment. See docs/learning.md."""

from collections.abc import Callable, Iterable, Sequence
from contextlib import ExitStack
from typing import Any, ClassVar, cast

import numpy as np
from numpy.typing import NDArray

from config.calibration import Calibration
from config.errors import HardwareError
from config.parts import BODIES, GRIPPERS, JOINTS, SERVOS
from config.physics import GRAVITY
from config.robot import Robot
from config.scenario import Scenario
from controller.links.counts import CountMap
from controller.links.imu import ImuScale
from controller.links.messages import TICK_S, Command, Order, Row, Status, Stop
from runtime.api import arguments
from runtime.api.building import RobotLike, ScenarioLike, as_climb, as_robot
from runtime.api.climbing import as_build
from runtime.rehearsal import set_up_simulated
from runtime.session import open_session

try:
    import gymnasium
    from gymnasium import spaces

    from runtime.campaign.trials import Campaign
    from simulation.build import TrueBuild, draw_build
    from simulation.ground_truth import Truth
except ModuleNotFoundError as error:
    message = f"PoleClimb-v0 needs {error.name}; install pcrobot with its `gym` extra."
    raise ModuleNotFoundError(message, name=error.name) from None

Observation = dict[str, NDArray[Any]]
Draw = Callable[[np.random.Generator], Any]

RANDOM = "random"
ENDING_REWARDS = {None: 0.0, "reached": 1.0, "collided": -1.0, "fell": -1.0}
EPISODE_S = 300
SETTLING_TICKS = 15  # for the IMUs to wake, and the jaws to take their calibrated squeeze
MOST_BUILDS = 10  # that are drawn, before giving up on finding one that passes its set-up
MOST_G, MOST_RAD_S = 32.0, 70.0  # twice the chip's widest ranges, since calibration scales them
PATH_NUMBERS = 255


class PoleClimbEnv(gymnasium.Env[Observation, NDArray[np.float32]]):
    """One step is one tick of the spine. `scenario`, `robot` and `build` are as for `climb`.

    A `scenario` or a `build` that is "random", or a function of a NumPy generator, is drawn again
    at every reset.
    """

    metadata: ClassVar = {"render_modes": ["rgb_array"], "render_fps": round(1 / TICK_S)}  # type: ignore[misc]

    def __init__(
        self,
        scenario: ScenarioLike | Draw = "free-climb",
        robot: RobotLike = None,
        build: Any = None,
        faults: Iterable[str] = (),
        camera: bool = False,
        render_mode: str | None = None,
    ) -> None:
        self.robot = as_robot(robot)
        self.render_mode = render_mode
        if render_mode is not None:
            arguments.one_of("render_mode", render_mode, self.metadata["render_modes"])
        self._draw_scenario = _scenarios(scenario, self.robot)
        self._draw_build = _builds(build)
        self._has_one_robot = build is not None and not _is_drawn(build)
        self._faults = arguments.texts("faults", faults)
        self._sees = arguments.flag("camera", camera)
        self._opened = ExitStack()
        self._measured: Calibration | None = None
        limit = np.radians(self.robot.gait.joint_limit_deg)
        self._scales = np.array([limit] * len(JOINTS) + [0.5] * len(GRIPPERS))
        self._middles = np.array([0.0] * len(JOINTS) + [0.5] * len(GRIPPERS))

        self.action_space = spaces.Box(-1, 1, (len(SERVOS),), np.float32)
        senses: dict[str, spaces.Space[Any]] = {
            "accel": spaces.Box(-MOST_G * GRAVITY, MOST_G * GRAVITY, (len(BODIES), 3)),
            "gyro": spaces.Box(-MOST_RAD_S, MOST_RAD_S, (len(BODIES), 3)),
            "setpoints": spaces.Box(-1, 1, (len(SERVOS),)),
        }
        if camera:
            width, height = self.robot.camera.size_px
            senses["camera"] = spaces.Box(0, 255, (height, width, 3), np.uint8)
        self.observation_space = cast(Any, spaces.Dict(senses))

    def action_for(self, pose: Sequence[float]) -> NDArray[np.float32]:
        """From j0 to j3 in degrees and both jaws from 0 (open) to 1, as in a plan's trajectory."""
        return self._scaled([*np.radians(pose[: len(JOINTS)]), *pose[len(JOINTS) :]])

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[Observation, dict[str, Any]]:
        super().reset(seed=seed)
        self.close()
        self.scenario = self._draw_scenario(self.np_random)
        build, parts_seed, calibration = self._ready_robot()
        opening = open_session(
            self.robot,
            sim=True,
            scenario=self.scenario,
            seed=parts_seed,
            faults=self._faults,
            build=build,
            calibration=calibration,
        )
        session = self._opened.enter_context(opening)
        assert session.simulation
        self._hardware, self._link = session.simulation, session.link
        self._hardware.redraw_noise(self._new_seed())
        self._counts = CountMap(self.robot, session.calibration)
        self._imu_scale = ImuScale(self.robot, session.calibration)
        self._camera = session.camera[0] if self._sees or self.render_mode else None
        self._path = 0
        self._started_s = session.clock.now()
        self._ticks = 0

        status = session.link.exchange(Command())
        mounted = self._counts.pose(status.counts)[: len(JOINTS)] if status else ()
        for _ in range(SETTLING_TICKS):
            status = self._tick(self._counts.row([*mounted, 1.0, 1.0]))
        self._hardware.world.restart_clock()
        truth = self._hardware.world.truth()
        middle_mm = (self.scenario.start.g1_mm + self.scenario.start.g2_mm) / 2
        self._way = 1 if self.scenario.goal.height_mm > middle_mm else -1
        self._middle_mm = (truth.g1_mm + truth.g2_mm) / 2
        assert status
        return self._observe(status), self._describe(truth, status)

    def step(
        self, action: NDArray[np.float32]
    ) -> tuple[Observation, float, bool, bool, dict[str, Any]]:
        values = np.asarray(action, float)
        if values.shape != self._scales.shape or not np.isfinite(values).all():
            raise arguments.wrong("action", action, "give six numbers from -1 to 1")
        pose = self._middles + self._scales * values.clip(-1, 1)
        status = self._tick(self._counts.row(pose.tolist()))
        truth = self._hardware.world.truth()
        info = self._describe(truth, status)
        middle_mm, outcome = (truth.g1_mm + truth.g2_mm) / 2, info["outcome"]
        gained_m = self._way * (middle_mm - self._middle_mm) / 1e3
        self._middle_mm = middle_mm
        reward = gained_m + ENDING_REWARDS[outcome]
        return self._observe(status), reward, outcome is not None, False, info

    def render(self) -> Any:
        """What the robot's camera sees."""
        return self._picture() if self.render_mode else None

    def close(self) -> None:
        self._opened.close()

    def _ready_robot(self) -> tuple[TrueBuild | None, int, Calibration | None]:
        """Its build, the seed of its parts, and what `setup` has measured if it needed that."""
        for _ in range(1 if self._has_one_robot else MOST_BUILDS):
            build = self._draw_build(self.np_random, self.scenario)
            seed = 0 if self._has_one_robot else self._new_seed()
            if build is None or build.precalibrated:
                return build, seed, None
            if self._has_one_robot and self._measured:
                return build, seed, self._measured
            with open_session(self.robot, sim=True, seed=seed, build=build) as bench:
                report = set_up_simulated(bench, camera=False)
            if report.ok:
                self._measured = report.calibration
                return build, seed, report.calibration
        findings = "\n".join(map(str, report.findings))
        raise HardwareError(f"The robot failed its set-up.\n{findings}")

    def _new_seed(self) -> int:
        return int(self.np_random.integers(2**31))

    def _tick(self, row: Row) -> Status:
        """The row is a path of its own, which the spine checks and ramps toward as any other."""
        self._path = self._path % PATH_NUMBERS + 1
        self._ticks += 1
        self._hardware.sleep_until(self._started_s + self._ticks * TICK_S)
        status = self._link.exchange(Command(Order.DIVERT, self._path, 0, (row,), True))
        self._frame = self._camera.latest() if self._camera else None
        assert status, "chips that are wired to the Pi answer at once"
        return status

    def _scaled(self, pose: Sequence[float]) -> NDArray[np.float32]:
        action = (pose - self._middles) / self._scales
        return action.clip(-1, 1).astype(np.float32)

    def _observe(self, status: Status) -> Observation:
        samples = self._imu_scale.samples(status.imus)
        observation = {
            "accel": samples.accel.astype(np.float32),
            "gyro": samples.gyro.astype(np.float32),
            "setpoints": self._scaled(self._counts.pose(status.counts)),
        }
        if self._sees:
            observation["camera"] = self._picture()
        return observation

    def _picture(self) -> NDArray[Any]:
        frame = self._frame
        width, height = self.robot.camera.size_px
        return frame.image[..., ::-1].copy() if frame else np.zeros((height, width, 3), np.uint8)

    def _describe(self, truth: Truth, status: Status) -> dict[str, Any]:
        world = self._hardware.world
        return {
            **vars(truth),
            "time_s": world.time_s,
            "angles_deg": np.degrees(world.angles()[: len(JOINTS)]),
            "refused": None if status.stop == Stop.NONE else status.stop.name.lower(),
            "outcome": self._outcome(truth),
        }

    def _outcome(self, truth: Truth) -> str | None:
        if truth.fell:
            return "fell"
        if truth.collisions:
            return "collided"
        past_mm = np.array([truth.g1_mm, truth.g2_mm]) - self.scenario.goal.height_mm
        is_past = all(self._way * past_mm > 0)
        return "reached" if is_past and all(truth.holding) else None


def _is_drawn(given: object) -> bool:
    return callable(given) or (isinstance(given, str) and given == RANDOM)


def _scenarios(given: Any, robot: Robot) -> Callable[[np.random.Generator], Scenario]:
    if callable(given):
        return lambda rng: as_climb(given(rng), robot)[1]
    if _is_drawn(given):
        return lambda rng: Campaign(robot, int(rng.integers(2**31))).flight(1).scenario
    _, scenario = as_climb(given, robot)
    return lambda rng: scenario


def _builds(given: Any) -> Callable[[np.random.Generator, Scenario], TrueBuild | None]:
    if callable(given):
        return lambda rng, scenario: as_build(given(rng), sim=True)
    if _is_drawn(given):
        return lambda rng, scenario: draw_build(rng, scenario.pole)
    build = as_build(given, sim=True)
    return lambda rng, scenario: build


gymnasium.register(
    "PoleClimb-v0", f"{__name__}:PoleClimbEnv", max_episode_steps=round(EPISODE_S / TICK_S)
)
