from dataclasses import replace

import numpy as np
import pytest

from bringup.bench import Bench
from bringup.camera import calibrate_camera
from bringup.operator import Operator
from bringup.station import Station
from config.errors import HardwareError
from controller.links.messages import Order
from runtime.session import open_session
from simulation.build import AS_DESIGNED, CameraBuild
from simulation.operator import SimulatedOperator
from vision.self_calibration import fit_camera


@pytest.fixture
def station(robot):
    camera = CameraBuild(aim_error_deg=-3, place_error_mm=(2, -2), zoom=1.05)
    build = AS_DESIGNED.model_copy(update={"camera": camera})
    with open_session(robot, sim=True, seed=2, build=build) as session:
        bench = Bench(session.robot, session.calibration, session.link, session.clock)
        bench.order(Order.BENCH)
        user = Operator(SimulatedOperator(session.simulation))
        yield Station(bench, user, session.store, session.backend.open_camera)


@pytest.mark.thorough
def test_the_lens_and_its_aim_are_measured_from_the_room(robot, station):
    assert calibrate_camera(station) is None
    lens = station.store.load().camera
    assert lens.focal_px[0] == pytest.approx(1.05 * robot.camera.nominal_lens.focal_px[0], rel=0.01)
    # The centre of the lens is part of the aim, and this one's is a little off the picture's.
    assert lens.mount.aim_deg == pytest.approx(robot.camera.aim_deg - 3, abs=0.8)
    assert lens.mount.aim_doubt_deg < 0.6


def test_a_missing_camera_is_noted_and_nothing_moves(station):
    def missing():
        raise HardwareError("There is no camera.")

    assert "no camera" in calibrate_camera(replace(station, open_camera=missing))
    assert not any(station.bench.status.counts) and station.store.load().camera is None


@pytest.mark.parametrize("squares", [1, 16], ids=["blank", "frozen"])
def test_pictures_in_which_nothing_moves_measure_nothing(robot, squares):
    image = np.random.default_rng(0).integers(255, size=(squares, squares, 3), dtype=np.uint8)
    image = image.repeat(480 // squares, axis=0).repeat(640 // squares, axis=1)
    frames = np.outer(np.arange(6), (0.01, 0, 0.09))
    assert fit_camera(robot.camera, robot.camera.nominal_lens, [image] * 6, frames) is None
