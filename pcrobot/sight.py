"""Open the real or simulated camera, and build the navigator that climbs by it."""

from collections.abc import Iterator
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path

from config.errors import InputError
from config.scenario import Pole
from controller.jobs import Jobs
from controller.log.tape import Tape
from controller.sight.navigator import SightedNavigator
from drivers.cameras.camera import Camera
from drivers.cameras.live import open_camera
from pcrobot.inspection import Inspection
from pcrobot.rig import Rig
from planning.problem import Pace, Problem
from vision.expected import Setup
from vision.lens import Lens


@contextmanager
def open_sight(
    rig: Rig,
    pole: Pole,
    climb: Problem,
    pace: Pace,
    jobs: Jobs,
    seed: int = 0,
    inspect: Path | None = None,
    tape: Tape | None = None,
) -> Iterator[SightedNavigator]:
    """A navigator for `climb`. With `inspect`, what it found is saved there as the block ends."""
    robot, lens = rig.robot, rig.calibration.camera
    inspection = Inspection(inspect) if inspect else None
    with ExitStack() as stack:
        camera: Camera
        if hardware := rig.simulation:
            from simulation.camera.device import SimulatedCamera

            camera = SimulatedCamera(
                robot, hardware.world, seed, rig.clock.now, hardware.faults.active
            )
            lens = camera.calibration
        else:
            camera = stack.enter_context(closing(open_camera(robot.camera)))
        setup = Setup(robot, Lens.of(robot.camera, lens), pole)
        if not setup.lens.fits(robot.camera.size_px):
            raise InputError(
                f"The camera was calibrated at {list(setup.lens.calibration.size_px)} pixels, but "
                f"camera.size_px is {list(robot.camera.size_px)}; run `pcrobot calibrate camera`."
            )
        witness = inspection.witness if inspection else None
        if tape:
            tape.watch(camera, setup.lens.calibration, rig.clock.now, witness)
            navigator = SightedNavigator(climb, pace, jobs, setup, tape, tape.now, tape.witness)
        else:
            navigator = SightedNavigator(climb, pace, jobs, setup, camera, rig.clock.now, witness)
        yield navigator
        if inspection:
            inspection.save(setup, navigator.beliefs, climb.start.lower)
