"""The simulated camera: frames at the camera's rate, drawn only when their pixels are wanted."""

from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property, partial
from typing import TYPE_CHECKING

import numpy as np

from config.calibration import CameraCalibration, CameraMount
from config.robot import Robot
from simulation.build import CameraBuild
from simulation.camera.mesh import Array
from simulation.camera.optics import Image, Optics, mount_pose

if TYPE_CHECKING:
    from simulation.camera.renderer import Renderer
    from simulation.world import World

READOUT_S = 0.03  # from capture until a frame can be read
STALE_S = 3.0  # how far behind the `camera-stale` fault makes the frames fall
COVER = 12, 14, 30  # the light that comes through a finger, blue first
WATCHED_M = 0.35  # about how far off the pole is, in the middle of a picture
MOUNT_ERROR = np.radians(0.1)  # about each of the camera's axes

Posed = tuple[float, Array]  # the world's time, and its bodies' poses then


@dataclass(frozen=True)
class Frame:
    time_s: float
    develop: Callable[[], Image]

    @cached_property
    def image(self) -> Image:
        return self.develop()


class SimulatedCamera:
    """Ask for `latest` every tick: the shutter can open only at those times.

    The `current` world is replaced when the other gripper goes in the vice.
    `now` is the controller's clock. `faulty` says whether a fault of the given kind is active.
    """

    def __init__(
        self,
        robot: Robot,
        current: Callable[[], "World"],
        seed: int,
        now: Callable[[], float],
        faulty: Callable[[str], bool] = lambda kind: False,
    ) -> None:
        rng = np.random.default_rng([seed, *b"camera"])
        world = current()
        self._world, self._seed, self._now, self._faulty = current, seed, now, faulty
        self._period_s = 1 / robot.camera.frames_per_s
        self._optics = Optics(robot.camera, rng, world.build.camera.zoom)
        self._robot, self._scenario = robot, world.true_scenario
        built = world.build.camera
        aim_deg = robot.camera.aim_deg + built.aim_error_deg
        self._mount = mount_pose(robot.camera.replaced(aim_deg=aim_deg))
        self._mount[:2, 3] += np.divide(built.place_error_mm, 1e3)
        twist = np.cross(np.eye(3), rng.normal(0, MOUNT_ERROR, 3))
        self._mount[:3, :3] = self._mount[:3, :3] @ (np.eye(3) + twist + twist @ twist / 2)
        self._before = world.time_s, world.body_poses()
        self._due_s = now()
        self._queue: deque[Frame] = deque()
        self._delivered: Frame | None = None
        self._newest: Frame | None = None
        self.calibration = self._known(robot) if world.build.precalibrated else None

    def latest(self) -> Frame | None:
        if self._faulty("camera-dead"):
            return self._delivered
        now, world = self._now(), self._world()
        present = world.time_s, world.body_poses()
        if now >= self._due_s:
            self._due_s = max(self._due_s + self._period_s, now)
            self._queue.append(self._expose(now, present))
        self._before = present
        delay = STALE_S if self._faulty("camera-stale") else READOUT_S
        while self._queue and self._queue[0].time_s + delay <= now:
            self._delivered = self._queue.popleft()
        return self._delivered

    def _known(self, robot: Robot) -> CameraCalibration:
        """What was measured before the first command, which a build's mistakes are no part of."""
        if self._world().build.camera != CameraBuild():
            return self._optics.calibration
        camera = robot.camera
        mount = CameraMount(
            position_mm=camera.position_mm,
            aim_deg=camera.aim_deg,
            aim_doubt_deg=np.degrees(MOUNT_ERROR),
            skew_deg=(0, 0),
        )
        return self._optics.calibration.replaced(mount=mount)

    def _expose(self, now: float, present: Posed) -> Frame:
        if self._faulty("camera-frozen") and (last := self._newest):
            return Frame(now, lambda: last.image)
        covered = self._faulty("camera-covered")
        self._newest = Frame(now, partial(self._develop, self._before, present, covered))
        return self._newest

    @cached_property
    def _renderer(self) -> "Renderer":
        """A climb that never looks at a frame pays nothing for its scenery."""
        from simulation.camera.renderer import Renderer
        from simulation.camera.scenery import build_scenery

        rng = np.random.default_rng([self._seed, *b"scenery"])
        kind = self._world().build.site.scenery
        scenery = build_scenery(self._robot, self._scenario, kind, rng)
        # On the bench, the room's corners are what the camera is measured by.
        return Renderer(scenery, sharpness=0.5 if self._scenario else 1.0)

    def _develop(self, before: Posed, present: Posed, covered: bool) -> Image:
        (earlier_s, earlier), (time_s, bodies) = before, present
        optics = self._optics
        camera, last = bodies[0] @ self._mount, earlier[0] @ self._mount
        if covered:
            ideal = np.full((*optics.ideal_size[::-1], 3), COVER, np.uint8)
        else:
            ideal = self._renderer.draw(camera, bodies, time_s, optics.focal, optics.ideal_size)
        # The whole picture moves as does the point that the camera was looking at.
        watched = np.linalg.solve(camera, last @ (0, 0, WATCHED_M, 1))
        speed = optics.focal * watched[:2] / watched[2] / max(time_s - earlier_s, 1e-3)
        return optics.develop(ideal, speed, np.random.default_rng([self._seed, int(time_s * 1e3)]))
