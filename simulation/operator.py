"""The simulated user's hands and eyes, for the steps that the bench commands ask a person to do."""

import math
from collections.abc import Sequence

import numpy as np

from config.robot import BODIES, GRIPPERS, SERVOS
from simulation.hardware import SimulatedHardware
from simulation.world import World

POSE_ERROR_DEG = 0.5  # standard deviations: laying the robot on a table or against a wall,
STRAIGHTNESS_DEG = 0.1  # and lining a joint up with a straight edge
PULL_N_S, STRONGEST_PULL_N, SLID_MM = 5.0, 200.0, 2.0
SCALE_ERROR_KG = 0.0015
SLACK_SQUEEZE = 0.25  # of stall torque


class SimulatedOperator:
    def __init__(self, hardware: SimulatedHardware) -> None:
        self.hardware = hardware
        self._random = np.random.default_rng(hardware.seed)

    @property
    def world(self) -> World:
        return self.hardware.world

    def angle_deg(self, servo: str) -> float:
        return math.degrees(self.world.angles()[SERVOS.index(servo)])

    def gap_deg(self, jaw: str) -> float:
        """How much further the jaw must close to touch a piece of the pole."""
        return math.degrees(self.world.touching_rad(jaw)) - self.angle_deg(jaw)

    def hold_with(self, up: Sequence[float], gripper: str = "g1") -> None:
        """Hold it by this gripper, with this direction in its axes pointing about straight up."""
        self.hardware.clamp(gripper)
        direction = self.world.body_poses()[BODIES.index(gripper), :3, :3] @ up
        direction += np.cross(np.radians(self._random.normal(0, POSE_ERROR_DEG, 3)), direction)
        self.world.turn_bench(direction)

    def hang(self, gripper: str = "g1") -> None:
        self.untie()
        self.hold_with((1, 0, 0), gripper)

    def lay_flat(self) -> None:
        self.untie()
        self.hold_with((0, 0, 1))

    def tie_straight(self) -> None:
        self.world.strap(np.radians(self._random.normal(0, STRAIGHTNESS_DEG, 4)).tolist())

    def untie(self) -> None:
        if self.world.scenario is None:
            self.world.strap(None)

    def weigh_kg(self) -> float:
        """What a kitchen scale shows, to the gram."""
        return round(self.world.mass_kg + self._random.normal(0, SCALE_ERROR_KG), 3)

    def jaw_is_straining(self, jaw: str) -> bool:
        """Whether it hums and holds the piece hard. One that has cut out is quiet and slack."""
        return self.world.squeeze(jaw) > SLACK_SQUEEZE

    def take_off_pole(self) -> None:
        joints = self.world.angles()[:4].tolist()
        self.hardware.carry_to(None)
        self.world.strap(joints)
        self.lay_flat()

    def pull_until_it_slides(self, gripper: str) -> float:
        """Pull the middle link down ever harder, catch the robot, and return the newtons."""
        hardware, newtons, step_s = self.hardware, 0.0, 0.02
        world, side = hardware.world, GRIPPERS.index(gripper)

        def height_mm() -> float:
            truth = world.truth()
            return (truth.g1_mm, truth.g2_mm)[side]

        start_mm = height_mm()
        while start_mm - height_mm() < SLID_MM and newtons < STRONGEST_PULL_N:
            newtons += PULL_N_S * step_s
            world.pull("a2", newtons)
            hardware.sleep_until(hardware.now() + step_s)
        self.take_off_pole()
        return newtons
