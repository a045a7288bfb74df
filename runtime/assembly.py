"""Put the controller together. A flight and its replay both do it here, from the log's header."""

import math
from dataclasses import replace

import numpy as np

from config.errors import InputError
from controller.climber import Climber
from controller.navigator import Navigator
from controller.sight.mapper import Mapper
from controller.sight.scout import Scout
from planning.kinematics import Chain
from planning.model import RobotModel
from planning.problem import Problem
from runtime.formats.header import LogHeader
from runtime.log.inputs import InputPlayer, InputRecorder
from vision.expected import Setup
from vision.lens import Lens, Viewpoint
from vision.map import Map

Inputs = InputRecorder | InputPlayer


def assemble(header: LogHeader, inputs: Inputs) -> Climber:
    """`inputs` stands between the controller and its jobs, camera, clock and user."""
    problem, pole = header.problem, header.scenario.pole
    model = RobotModel.of(problem.robot, header.calibration, pole, problem.start.middle)
    sight = _scout(header, inputs) if header.lens else _remembering(header, inputs)
    planner = inputs if header.planner else None
    setup = camera_setup(header) if header.inspecting else None
    navigator = Navigator(problem, header.pace, inputs, sight, planner, setup)
    flight = navigator, inputs, header.epoch_s, header.checkpoint
    return Climber(header.orders, model, header.calibration, *flight)


def camera_setup(header: LogHeader) -> Setup:
    robot = header.problem.robot
    return Setup(robot, Lens.of(robot.camera, header.lens), header.scenario.pole)


def _scout(header: LogHeader, inputs: Inputs) -> Scout:
    setup, last = camera_setup(header), header.checkpoint
    problem = replace(header.problem, start=last.stance) if last else header.problem
    start = Map.start(_mounted_to(problem, setup), last.obstacles if last else ())
    try:
        start = header.remembered if header.memory else start
    except (ValueError, LookupError, TypeError):
        raise InputError(
            f"What the camera showed pcrobot {header.version} is of no use to this one, so it "
            "cannot take up that climb; pcrobot down still can."
        ) from None
    return Scout(setup, Mapper(setup, inputs, inputs.now, inputs, start, inputs.scanned))


def _remembering(header: LogHeader, inputs: Inputs) -> Scout | None:
    """A descent has no camera, but still lands gently where the way up left the pole in doubt."""
    if header.trusts_map or not header.memory:
        return None
    try:
        setup = camera_setup(header)
        return Scout(setup, Mapper(setup, None, inputs.now, inputs, header.remembered))
    except (ValueError, LookupError, TypeError):
        return None  # the checkpoint has its obstacles too


def _mounted_to(problem: Problem, setup: Setup) -> float:
    """The top of the space round the starting pose, which the user has seen to be free.

    It takes in the robot itself and the few centimetres above g1 that are below the camera's view.
    """
    chain = Chain.of(problem.robot)
    frames = chain.frames(chain.seated(problem.start), 0, problem.start.g1)
    view = Viewpoint.of(setup.camera, frames[0])
    nearest_seen = view.pole_at(view.axis - setup.lens.half_field + math.radians(4))
    return float(np.nanmax([*setup.outline.corners(frames)[..., 0].ravel() + 0.004, nearest_seen]))
