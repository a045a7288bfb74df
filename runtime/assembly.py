"""Put the controller together. A flight and its replay both do it here, from the log's header."""

from dataclasses import replace

from config.errors import InputError
from controller.climber import Climber
from controller.navigator import Navigator
from controller.sight.mapper import Mapper
from controller.sight.scout import Scout, mounted_to
from planning.model import RobotModel
from runtime.formats.header import LogHeader, unusable_memory
from runtime.log.inputs import InputPlayer, InputRecorder
from vision.expected import Setup
from vision.lens import Lens
from vision.map import Map


def assemble(header: LogHeader, inputs: InputRecorder | InputPlayer) -> Climber:
    """`inputs` stands between the controller and its jobs, camera, clock and user."""
    problem, pole = header.problem, header.scenario.pole
    model = RobotModel.of(problem.robot, header.calibration, pole, problem.start.middle)
    sight = _scout(header, inputs) if header.lens else _remembering(header, inputs)
    helpers = (
        inputs if header.planner else None,
        camera_setup(header) if header.inspecting else None,
    )
    navigator = Navigator(problem, header.pace, inputs, sight, *helpers)
    flight = navigator, inputs, header.epoch_s, header.checkpoint
    return Climber(header.orders, model, header.calibration, *flight)


def camera_setup(header: LogHeader) -> Setup:
    robot = header.problem.robot
    return Setup(robot, Lens.of(robot.camera, header.lens), header.scenario.pole)


def _scout(header: LogHeader, inputs: InputRecorder | InputPlayer) -> Scout:
    setup, last = camera_setup(header), header.checkpoint
    problem = replace(header.problem, start=last.stance) if last else header.problem
    start = Map.of(last.obstacles if last else (), mounted_to(problem, setup))
    try:
        start = header.remembered if header.memory else start
    except (ValueError, LookupError, TypeError):
        raise InputError(unusable_memory(header.version)) from None
    return Scout(setup, Mapper(setup, inputs, inputs.now, inputs, start, inputs.scanned))


def _remembering(header: LogHeader, inputs: InputRecorder | InputPlayer) -> Scout | None:
    """A descent has no camera, but still lands gently where the way up left the pole in doubt."""
    if header.trusts_map or not header.memory or header.problem.direction > 0:
        return None
    try:
        setup = camera_setup(header)
        return Scout(setup, Mapper(setup, None, inputs.now, inputs, header.remembered))
    except (ValueError, LookupError, TypeError):
        return None  # the checkpoint has its obstacles too
