"""Put the controller together. A flight and its replay both do it here, from the log's header."""

from dataclasses import dataclass, replace

from config.errors import InputError
from controller.climber import Climber
from controller.exact_stop import ExactStop, scouted
from controller.grip_capacity import grip_capacity
from controller.navigator import Navigator
from controller.own_planner import OwnPlanner
from controller.route import Route
from controller.sight.navigator import SightedNavigator
from planning.model import RobotModel
from runtime.formats.header import LogHeader, unusable_memory
from runtime.log.inputs import InputPlayer, InputRecorder
from vision.expected import Setup
from vision.lens import Lens


@dataclass(frozen=True)
class Assembly:
    climber: Climber
    navigator: Navigator  # of the way out; the way home has only a padded map
    sight: SightedNavigator | None


def assemble(header: LogHeader, inputs: InputRecorder | InputPlayer) -> Assembly:
    """`inputs` stands between the controller and its jobs, camera, clock and user."""
    seated = header.problem.robot.seated_on(header.scenario.start_section)
    model = RobotModel.of(seated, header.calibration)
    header = replace(header, problem=model.posed(header.problem))
    sight = _sighted_navigator(header, inputs) if header.lens else None
    navigator: Navigator = sight or Route(header.problem, header.pace, inputs)
    if sight and header.problem.within is not None:
        navigator = ExactStop(sight, header.problem, header.pace, inputs)
    if header.planner and isinstance(navigator, Route):
        navigator = OwnPlanner(header.problem, header.pace, inputs, navigator)
    climber = Climber(
        header.orders,
        model,
        header.calibration,
        grip_capacity(header.problem, header.scenario.pole, header.calibration).moment,
        navigator,
        sight,
        inputs,
        inputs,
        header.epoch_s,
        header.checkpoint,
    )
    return Assembly(climber, navigator, sight)


def camera_setup(header: LogHeader) -> Setup:
    robot = header.problem.robot
    return Setup(robot, Lens.of(robot.camera, header.lens), header.scenario.pole)


def _sighted_navigator(header: LogHeader, inputs: InputRecorder | InputPlayer) -> SightedNavigator:
    climb = scouted(header.problem)
    try:
        seen, scans = header.remembered if header.memory else (None, ())
    except (ValueError, LookupError, TypeError):
        raise InputError(unusable_memory(header.version)) from None
    if header.checkpoint and not scans:  # it looks at the way ahead afresh, from where it is
        climb = replace(climb, start=header.checkpoint.stance)
    setup = camera_setup(header)
    navigator = SightedNavigator(
        climb, header.pace, inputs, setup, inputs, inputs.now, inputs.scanned
    )
    if seen and not scans:
        vouched, _ = navigator.memory
        seen = replace(seen, known_to=min(seen.known_to, vouched.known_to))
    if seen:
        navigator.memory = seen, scans
    return navigator
