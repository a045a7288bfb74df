"""The physical world: a free-floating robot that stays on the pole by friction, or does not.

x runs up the pole from its foot, y out from its surface, and z completes the frame.
"""

import math
from collections.abc import Callable, Sequence
from copy import deepcopy
from typing import Any

import mujoco
import numpy as np
from numpy.typing import ArrayLike

from config.errors import InputError
from config.parts import BODIES, GRIPPERS, JOINTS
from config.physics import GRAVITY
from config.robot import Robot
from config.scenario import Scenario, check_jaws_fit
from native.kernel import kernel
from native.library import bind
from simulation.build import AS_DESIGNED, TrueBuild
from simulation.grippers import as_built, jaw_positions, touching_angle
from simulation.ground_truth import GroundTruth, Truth
from simulation.hand import Hand
from simulation.model import arch_rad, build_model
from simulation.servo_law import servo_laws
from simulation.servos import Servos
from simulation.springs import STEP_S
from simulation.stepper import PACK_STEPS, Stepper
from simulation.true_pole import POLE, TruePole, surveyed_wrongly
from simulation.world_format import HistoryState, JointState, PhysicsState, ServoState

WATCH_STEPS = 2 * PACK_STEPS  # for all that changes slowly: heat, grips, and the pole under them
WATCH_EVERY_S = WATCH_STEPS * STEP_S
SETTLE_S = 0.4
STEADYING_S, STEADYING_SHARE = 1.0, 0.45  # a swaying pole is steadied, by this share at each look
LANDING_RAD = 0.2  # a closing jaw that has not yet reached this angle is landing
TETHERED_BODY = "a2"

Pulses = Sequence[float | None]
Feel = Callable[[np.ndarray], None]  # is given what the IMUs felt, with a row for each step


class World:
    """The robot gripping at the scenario's start or, with no scenario, `clamped` in a vice.

    A robot that is carried here brings its `servos` as they are, and the `pulses_us` that they
    are being sent. Otherwise it is mounted with pulses that hold the starting pose exactly.
    """

    def __init__(
        self,
        robot: Robot,
        scenario: Scenario | None,
        build: TrueBuild = AS_DESIGNED,
        seed: int = 0,
        servos: dict[str, ServoState] | None = None,
        pulses_us: Pulses | None = None,
        clamped: str = "g1",
    ) -> None:
        self.clamped = clamped
        if scenario:
            check_jaws_fit(scenario, robot, "the simulator")
        robot = as_built(robot, build.gripper)
        self.robot, self.scenario, self.build = robot, scenario, build
        self.expects_touch = False  # it changes how a contact is judged, and never the physics
        self.true_scenario = surveyed_wrongly(scenario, build.site, seed) if scenario else None
        laws = servo_laws(robot, build)
        self.model = model = build_model(robot, self.true_scenario, build, laws, seed, clamped)
        self.data = data = mujoco.MjData(model)
        self._servos = Servos(model, data, robot, laws)
        self.pack = self._servos.pack
        if servos:
            self._servos.restore(servos)
            self._tie(False)
        self._joint_qpos = np.array([servo.joint_qpos for servo in self._servos.all])
        self._bodies = [model.body(name).id for name in BODIES]
        self._centre, self._qpos = data.subtree_com[self._bodies[0]], data.qpos
        self._poses = np.tile(np.eye(4), (len(BODIES), 1, 1))
        frames = np.array([model.body(POLE).id if scenario else 0, *self._bodies])
        self._find_poses = bind(_find_poses, self._poses, frames, data.xpos, data.xmat)
        self._stepper = Stepper(model, data, self._servos.motors)
        self._slick_next: dict[str, float] = {}
        self._unwatched_steps = 0
        self._start_angles = np.zeros(len(laws))
        self._pole = self._true_pole(scenario) if scenario else None
        self.hand = Hand(model, data) if scenario else None
        if scenario:
            self._mount(scenario, pulses_us)
        else:
            for jaw in GRIPPERS:
                self._place(jaw_positions(robot, jaw, 0.0))
            self.turn_bench((1, 0, 0))
        self._ground_truth = self._new_ground_truth()

    @property
    def time_s(self) -> float:
        return self.data.time

    @property
    def collisions(self) -> int:
        return self._ground_truth.history.collisions

    @property
    def fell(self) -> bool:
        return self._ground_truth.history.fell

    @property
    def mass_kg(self) -> float:
        return float(self.model.body(self.clamped).subtreemass[0])

    @property
    def servos_working(self) -> bool:
        return self._servos.any_working

    def advance(
        self, seconds: float, pulses_us: Pulses, after_steps: int = 0, feel: Feel | None = None
    ) -> None:
        """Run to the nearest step, each servo being given this pulse or none, `after_steps`."""
        left, pole = round(seconds / STEP_S), self._pole
        while left > 0:
            steps = min(left, PACK_STEPS - self._unwatched_steps % PACK_STEPS)
            if self._servos.listen(pulses_us, after_steps):
                steps = 1
            if pole and pole.has_moving_obstacles:
                pole.move_obstacles()
                steps = 1
            felt = self._stepper.run(steps)
            if feel:
                feel(felt)
            if self._stepper.has_bare_contact:
                self._ground_truth.note_contacts(STEP_S, self.expects_touch)
            left -= len(felt)
            self._unwatched_steps += len(felt)
            if self._unwatched_steps % PACK_STEPS == 0:
                self._servos.draw_on_pack()
            if self._unwatched_steps == WATCH_STEPS:
                self._watch()

    def holding_pulses_us(self) -> list[float]:
        pairs = zip(self._servos.all, self._start_angles.tolist(), strict=True)
        return [servo.law.pulse_us(angle) for servo, angle in pairs]

    def body_poses(self) -> np.ndarray:
        """Each body's frame in the pole's: (5, 4, 4)."""
        self._find_poses()
        return self._poses.copy()

    def angles(self) -> np.ndarray:
        """The four joints and two jaws, in radians. A jaw's is zero when it is half open."""
        return self._qpos[self._joint_qpos]

    def touching_rad(self, jaw: str) -> float:
        """The angle at which a jaw meets the offcut that it is set up on."""
        return touching_angle(self.robot, jaw, self.robot.gripper.offcut)

    def truth(self) -> Truth:
        return self._ground_truth.truth()

    def restart_clock(self) -> None:
        """Moving obstacles go back to where they are at t = 0."""
        self.data.time = 0.0

    def turn_bench(self, up: ArrayLike) -> None:
        """Hold the vice with this direction up. That of a seated gripper is (1, 0, 0)."""
        self.model.opt.gravity = -GRAVITY * np.divide(up, np.linalg.norm(np.asarray(up)))
        mujoco.mj_forward(self.model, self.data)

    def strap(self, angles: Sequence[float] | None) -> None:
        """On the bench, set the four joints by hand and tie them there. None unties them."""
        assert self.scenario is None, "a robot on the pole moves only by its own servos"
        if angles is not None:
            self._place(dict(zip(JOINTS, angles, strict=True)))
            self.data.qvel = 0
        self._tie(angles is not None)
        mujoco.mj_forward(self.model, self.data)

    def put_piece_in(self, jaw: str, present: bool = True) -> None:
        """On the bench, give a jaw a piece of the pole to close on, or take it away."""
        assert self.scenario is None, "on the pole, the jaws have the pole itself"
        self.model.jnt_limited[self.model.joint(jaw).id] = present

    def cool(self, seconds: float) -> None:
        assert not self.servos_working, "only a robot that is switched off can skip ahead"
        for _ in range(round(seconds)):
            self._servos.watch_jaws(1.0)

    def squeeze(self, jaw: str) -> float:
        """The torque with which a jaw's motor is closing it, as a share of the motor's most."""
        servo = self._servos.by_name[jaw]
        most = servo.law.stall_torque + servo.law.gear_friction
        return float(self.data.actuator_force[servo.actuator]) / most

    def pull(self, body: str, newtons: float) -> None:
        """Keep pulling a body down the pole, at its centre of mass."""
        tether = self.build.site.tether_n if self.scenario and body == TETHERED_BODY else (0, 0, 0)
        self.data.xfrc_applied[self.model.body(body).id, :3] = np.subtract(tether, [newtons, 0, 0])

    def weaken(self, servo: str, share: float) -> None:
        self._servos.by_name[servo].health *= share
        self._servos.by_name[servo].refit()

    def jam(self, servo: str, jammed: bool = True) -> None:
        self._servos.by_name[servo].jammed = jammed
        self._servos.by_name[servo].refit()

    def skip_horn(self, joint: str, angle: float) -> None:
        self._servos.by_name[joint].skip(angle)

    def slicken(self, gripper: str) -> None:
        """Make the pole slick, for good, at the next place where this gripper takes hold."""
        self._slick_next[gripper] = self.build.site.slick_friction

    def snapshot(self) -> PhysicsState:
        """All that has changed since the world was made."""
        model, data = self.model, self.data
        joints = (data.joint(index) for index in range(model.njnt))
        return PhysicsState(
            time_s=data.time,
            joints={
                joint.name: JointState(
                    position=joint.qpos.tolist(),
                    velocity=joint.qvel.tolist(),
                    acceleration=joint.qacc_warmstart.tolist(),
                )
                for joint in joints
            },
            gravity=model.opt.gravity.tolist(),
            servos=self._servos.snapshot(),
            history=deepcopy(self._ground_truth.history),
            slick_patches=self._pole.slick_patches if self._pole else [],
            slick_next=self._slick_next,
            hand=self.hand.state if self.hand else None,
            clamped=self.clamped,
            pieces=[jaw for jaw in GRIPPERS if model.jnt_limited[model.joint(jaw).id]],
        )

    def restore(self, state: PhysicsState) -> None:
        model, data = self.model, self.data
        for index in range(model.njnt):
            joint = data.joint(index)
            saved = state.joints.get(joint.name) or state.joints[joint.name.removesuffix(".motor")]
            joint.qpos, joint.qvel = saved.position, saved.velocity
            joint.qacc_warmstart = saved.acceleration or 0
        data.time = state.time_s
        model.opt.gravity = state.gravity
        self._servos.restore(state.servos)
        self._slick_next = dict(state.slick_next)
        mujoco.mj_forward(model, data)
        self._ground_truth = self._new_ground_truth(deepcopy(state.history))
        if self._pole and self.hand:
            self._pole.slick_patches = list(state.slick_patches)
            self._pole.move_obstacles()
            self._pole.remove_ground_above(self._centre)
            self._follow_the_pole(self._pole, self._ground_truth.grip_points())
            self.hand.restore(state.hand)
        else:
            for jaw in GRIPPERS:
                self.put_piece_in(jaw, jaw in state.pieces)

    def _watch(self) -> None:
        self._unwatched_steps = 0
        self._servos.watch_jaws(WATCH_EVERY_S)
        if self._pole and self.hand:
            points = self._ground_truth.grip_points()
            wrenches = self._stepper.take_wrenches(WATCH_EVERY_S)
            self._ground_truth.note_grips(points, wrenches, self.hand.state is not None)
            self.hand.watch()
            if self.fell:
                self.data.xfrc_applied = 0  # nothing goes on dragging a robot that has come off
            if self._slick_next:
                self._lay_slick_patches(self._pole, points)
            self._follow_the_pole(self._pole, points)

    def _follow_the_pole(self, pole: TruePole, points: Sequence[Sequence[float]]) -> None:
        pole.follow([point[0] for point in points], self._centre.item(0))

    def _lay_slick_patches(self, pole: TruePole, points: Sequence[Sequence[float]]) -> None:
        grips, angles = self._ground_truth.history.grips, self.angles()[len(JOINTS) :]
        for side, (along, out, _) in enumerate(points):
            closing = self._servos.jaws[side].goal > 0 and not grips[side].gripping
            landing = closing and out < 0.02 and angles[side] < LANDING_RAD
            if landing and GRIPPERS[side] in self._slick_next:
                pole.slick_patches.append((along, self._slick_next.pop(GRIPPERS[side])))

    def _true_pole(self, scenario: Scenario) -> TruePole:
        material = scenario.pole.material
        if material not in self.robot.friction:
            raise InputError(
                f"The simulator has no friction for {material}; "
                "add it under [friction] in a robot file."
            )
        friction = self.robot.friction[material] * self.build.gripper.friction_scale
        return TruePole(self.model, self.data, scenario, self.build.site, friction)

    def _new_ground_truth(self, history: HistoryState | None = None) -> GroundTruth:
        jaws = self._servos.jaws
        return GroundTruth(self.model, self.data, jaws, self.robot, self._pole, history)

    def _mount(self, scenario: Scenario, pulses_us: Pulses | None) -> None:
        """Press the robot onto the pole as a user would, and let it settle before time starts."""
        start, pole, hand = scenario.start, self._pole, self.hand
        assert pole and hand
        robot = self.robot.seated_on(pole.section(start.g1_mm / 1e3))
        stride = (start.g2_mm - start.g1_mm) / 1e3
        joints = arch_rad(robot, self.build, stride)
        closed = [math.radians(robot.servo.of(jaw).jaw_travel_deg / 2) for jaw in GRIPPERS]
        self._start_angles[:] = *joints, *closed
        tilt, reach = math.radians(robot.gait.tilt_deg), robot.gait.reach_mm / 1e3
        self.data.qpos[:2] = start.g1_mm / 1e3 - reach * math.sin(tilt), reach * math.cos(tilt)
        self._place(dict(zip(JOINTS, joints, strict=True)))
        for jaw, at_mm in zip(GRIPPERS, (start.g1_mm, start.g2_mm), strict=True):
            angle = touching_angle(robot, jaw, pole.section(at_mm / 1e3))
            self._place(jaw_positions(robot, jaw, angle))
        self.pull(TETHERED_BODY, 0)
        mujoco.mj_forward(self.model, self.data)
        self._ground_truth = self._new_ground_truth()
        self._follow_the_pole(pole, self._ground_truth.grip_points())

        pulses_us = pulses_us or self.holding_pulses_us()
        self._servos.obey_at_once(pulses_us)
        moving, pole.has_moving_obstacles = pole.has_moving_obstacles, False
        hand.hold_under()
        for _ in range(round((STEADYING_S if pole.bends else SETTLE_S) / WATCH_EVERY_S)):
            self.advance(WATCH_EVERY_S, pulses_us)
            pole.steady(STEADYING_SHARE)
        hand.take_away()
        pole.has_moving_obstacles = moving
        self.restart_clock()

    def _place(self, angles: dict[str, float]) -> None:
        for name, angle in angles.items():
            self.data.joint(name).qpos = angle
            if servo := self._servos.by_name.get(name):
                self.data.qpos[servo.motor_qpos] = angle

    def _tie(self, tied: bool) -> None:
        for servo in self._servos.joints:
            servo.tied = tied
            servo.refit()


@kernel
def _find_poses(poses: Any, bodies: Any, origins: Any, rotations: Any) -> None:
    """Of the later `bodies`, in the frame of the first."""
    base = bodies[0]
    for index in range(len(poses)):
        body = bodies[index + 1]
        for row in range(3):
            for column in range(4):
                poses[index, row, column] = 0.0
            for axis in range(3):
                share = rotations[base, 3 * axis + row]
                poses[index, row, 3] += share * (origins[body, axis] - origins[base, axis])
                for column in range(3):
                    poses[index, row, column] += share * rotations[body, 3 * axis + column]
