"""The simulated user's hands and eyes, for the steps that the bench commands ask a person to do."""

import math
from collections.abc import Sequence

import numpy as np

from config.robot import BODIES, GRIPPERS, SERVOS
from config.scenario import Scenario
from simulation.hardware import SimulatedHardware

POSE_ERROR_DEG = 0.5  # standard deviations: laying the robot on a table or against a wall,
STRAIGHTNESS_DEG = 0.1  # and lining a joint up with a straight edge
PULL_N_S, STRONGEST_PULL_N, SLID_MM = 5.0, 200.0, 2.0
SCALE_ERROR_KG = 0.0015
SLACK_SQUEEZE = 0.25  # of stall torque


class SimulatedOperator:
    def __init__(self, hardware: SimulatedHardware) -> None:
        self._hardware = hardware
        self._random = np.random.default_rng(hardware.seed)

    @property
    def holding_it(self) -> bool:
        return self._hardware.world.scenario is None

    def angle_deg(self, servo: str) -> float:
        return math.degrees(self._hardware.world.angles()[SERVOS.index(servo)])

    def gap_deg(self, jaw: str) -> float:
        """How much further the jaw must close to touch a piece of the pole."""
        return math.degrees(self._hardware.world.touching_rad(jaw)) - self.angle_deg(jaw)

    def hold_with(self, up: Sequence[float], gripper: str = "g1") -> None:
        """Hold it by this gripper, with this direction in its axes pointing about straight up."""
        self._hardware.clamp(gripper)
        world = self._hardware.world
        direction = world.body_poses()[BODIES.index(gripper), :3, :3] @ up
        direction += np.cross(np.radians(self._random.normal(0, POSE_ERROR_DEG, 3)), direction)
        world.turn_bench(direction)

    def hang(self, gripper: str = "g1") -> None:
        self.untie()
        self.hold_with((1, 0, 0), gripper)

    def lay_flat(self) -> None:
        self.untie()
        self.hold_with((0, 0, 1))

    def tie_straight(self) -> None:
        self._hardware.world.strap(np.radians(self._random.normal(0, STRAIGHTNESS_DEG, 4)).tolist())

    def untie(self) -> None:
        if self.holding_it:
            self._hardware.world.strap(None)

    def weigh_kg(self) -> float:
        """What a kitchen scale shows, to the gram."""
        return round(self._hardware.world.mass_kg + self._random.normal(0, SCALE_ERROR_KG), 3)

    def put_piece_in(self, jaw: str, present: bool = True) -> None:
        """On the bench, hold a piece of the pole where the jaws close on it, or take it away."""
        self._hardware.world.put_piece_in(jaw, present)

    def jaw_is_straining(self, jaw: str) -> bool:
        """Whether it hums and holds the piece hard. One that has cut out is quiet and slack."""
        return self._hardware.world.squeeze(jaw) > SLACK_SQUEEZE

    def leave_to_cool(self, seconds: float) -> None:
        """Leave the limp robot lying. Nothing changes meanwhile but the jaw servos' heat."""
        self._hardware.world.cool(seconds)

    def leave_on_pole(self, scenario: Scenario) -> None:
        """Press it onto the pole, where it holds by the pulses that it is being sent, or falls."""
        self._hardware.carry_to(scenario)

    def keep_hand_under(self) -> None:
        """The hand carries nothing, but catches a robot that slips, which is then no fall."""
        if hand := self._hardware.world.hand:
            hand.hold_under()

    def take_hand_away(self) -> None:
        if hand := self._hardware.world.hand:
            hand.take_away()

    @property
    def caught_it(self) -> bool:
        """Whether the robot has slipped into the hand that is under it."""
        hand = self._hardware.world.hand
        return hand is not None and hand.has_caught_it

    def start_the_scenario(self) -> None:
        """Moving obstacles go back to where they are at t = 0, ready for a climb."""
        self._hardware.world.restart_clock()

    def take_off_pole(self) -> None:
        joints = self._hardware.world.angles()[:4].tolist()
        self._hardware.carry_to(None)
        self._hardware.world.strap(joints)
        self.lay_flat()

    def pull_until_it_slides(self, gripper: str) -> float:
        """Pull the middle link down ever harder, catch the robot, and return the newtons."""
        hardware, newtons, step_s = self._hardware, 0.0, 0.02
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
