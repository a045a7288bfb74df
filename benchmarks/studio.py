"""A simulated camera with no robot under it, for tests and benchmarks of vision."""

import math

import numpy as np

from config.scenario import Scenario
from simulation.build import AS_DESIGNED, CameraBuild
from simulation.camera.device import SimulatedCamera
from vision.expected import Setup
from vision.lens import Lens


class Studio:
    """A simulated camera on a g1 that can be put anywhere, with the other bodies behind it."""

    def __init__(self, robot, obstacles, seed, pole=None, marks=(), scenery="outdoors", **errors):
        site = AS_DESIGNED.site.model_copy(update={"scenery": scenery})
        self.build = AS_DESIGNED.model_copy(update={"camera": CameraBuild(**errors), "site": site})
        pole = {"material": "wood", "length_mm": 3000, **(pole or {"section_mm": [27, 17]})}
        places = {"start": {"g1_mm": 500, "g2_mm": 300}, "goal": {"height_mm": 2000}}
        self.scenario = self.true_scenario = Scenario.model_validate(
            {"pole": pole, "obstacle": obstacles, "mark": marks, **places}
        )
        self.time_s, self.frames = 0.0, np.zeros((5, 3))
        self._camera = SimulatedCamera(robot, lambda: self, seed, lambda: self.time_s)
        self.setup = Setup(
            robot, Lens.of(robot.camera, self._camera.calibration), self.scenario.pole
        )

    def body_poses(self):
        poses = np.tile(np.eye(4), (5, 1, 1))
        for pose, (x, y, heading) in zip(poses, self.frames, strict=True):
            cos, sin = math.cos(heading), math.sin(heading)
            pose[:2] = [[cos, -sin, 0, x], [sin, cos, 0, y]]
        return poses

    def photograph(self, x, y, heading_deg):
        """A frame, with its pose and time, after a quarter of a second with g1's joint at x, y."""
        self.frames = np.array([[x, y, math.radians(heading_deg)]] + [[x - 0.3, 0.1, 0]] * 4)
        for _ in range(12):
            self.time_s += 0.02
            frame = self._camera.latest()
        return frame.image, self.frames.copy(), frame.time_s
