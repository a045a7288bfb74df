"""Take a simulated robot through the whole set-up, with the simulated user and no terminal."""

from typing import NoReturn

from bringup.bench import Bench
from bringup.operator import Operator
from bringup.setup import SetupReport, run_setup
from bringup.station import Station
from config.errors import HardwareError
from runtime.session import Session


def set_up_simulated(session: Session, camera: bool = True) -> SetupReport:
    """`session` is of a simulated robot on the bench, which is left there with its servos off.

    The report has the whole calibration, which is also in the session's store. A session
    keeps the calibration that it opened with, so open another to mount the robot. Without
    `camera` that step is skipped, which saves a third of the work for a climb by the known map.
    """
    from simulation.operator import SimulatedOperator

    assert session.simulation, "a real robot needs a real user"
    user = Operator(SimulatedOperator(session.simulation))
    bench = Bench(session.robot, session.calibration, session.link, session.clock)
    open_camera = session.backend.open_camera if camera else _no_camera
    return run_setup(Station(bench, user, session.store, open_camera))


def _no_camera() -> NoReturn:
    raise HardwareError("It was left out.")
