import math
from unittest.mock import Mock

import numpy as np
import pytest

from vision.aim import is_knocked
from vision.edges import find_edges
from vision.expected import expect
from vision.flaws import Flaw
from vision.liveness import Liveness
from vision.map import Map
from vision.perception import Shot, _aimed, perceive

SEATED = 0.46, 0.145, -75
BOX = {"bottom_mm": 800, "height_mm": 40, "width_mm": 80}


def mapped(room):
    return perceive(room.setup, Map.start(0.6), Shot(*room.photograph(*SEATED), False)).map


@pytest.mark.parametrize("error_deg", [-3, 3])
def test_a_camera_that_is_askew_still_places_an_obstacle(studio, error_deg):
    seen = mapped(studio([BOX], aim_error_deg=error_deg))
    assert math.degrees(seen.aim) == pytest.approx(error_deg, abs=0.4)
    assert seen.beliefs[0].track.place == pytest.approx(0.8, abs=0.008)  # 50 mm out if uncorrected


def test_a_taper_is_not_taken_for_an_error_of_aim(studio):
    room = studio(seed=2, pole={"diameter_mm": 34, "top_diameter_mm": 18})
    image, frames, _ = room.photograph(*SEATED)
    edges = find_edges(room.setup, room.setup.lens.straighten(image), expect(room.setup, frames))
    assert abs(math.degrees(edges.aim_error)) < 0.6  # the taper alone is worth 1.4


def test_nothing_is_trusted_through_a_lens_that_is_not_the_one_described(studio):
    seen = mapped(studio(zoom=2.5))
    assert seen.aim is None and seen.known_to == 0.6


def test_a_frozen_picture_is_known_by_not_turning_even_with_noise_on_it(studio):
    room, rng, liveness = studio(), np.random.default_rng(0), Liveness()
    image = room.photograph(*SEATED)[0]

    def noisy():
        return np.clip(image + rng.normal(0, 4, image.shape), 0, 255).astype(np.uint8)

    flaws = [liveness.judge(noisy(), heading) for heading in (0.0, 0.0, 1.0, 0.0, 0.0)]
    assert flaws == [None, None, Flaw.FROZEN, Flaw.FROZEN, Flaw.FROZEN]
    assert liveness.judge(room.photograph(0.6, 0.145, -75)[0], 0.0) is None


def test_a_camera_is_not_called_knocked_by_the_views_from_one_pose():
    measured = Mock(**{"lens.calibration.mount.aim_doubt_deg": 0.25})
    askew, sound = (Mock(aim_error=math.radians(deg), doubt=0.005) for deg in (5, 0))
    first = _aimed(measured, _aimed(measured, Map.start(0.6), askew, False), askew, True)
    assert first.aim is None
    assert is_knocked(measured, _aimed(measured, first, askew, False).aim)
    assert abs(math.degrees(_aimed(measured, first, sound, False).aim)) < 0.5
