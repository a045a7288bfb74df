import cv2
import numpy as np
import pytest

from planning.kinematics import Chain
from planning.problem import Stance
from vision.expected import expect
from vision.lens import Viewpoint
from vision.scan import scan_frame
from vision.underside import measure_underside

BLOCK = {"bottom_mm": 1000, "height_mm": 40, "width_mm": 70}


def hidden_stretches(scan):
    pairs = [(span.low, span.high) for span in scan.spans if not span.bare]
    return scan.viewpoint.pole_at(np.array(pairs)) * 1e3


@pytest.mark.parametrize("seed", range(4))
@pytest.mark.parametrize("pole", [None, {"diameter_mm": 19}])
def test_a_block_hides_the_pole_from_its_foot_to_the_end_of_its_shadow(studio, seed, pole):
    scene = studio([BLOCK], seed, pole)
    scan = scan_frame(scene.setup, *scene.photograph(0.8, 0.28, -80), moving=False)
    view = scan.viewpoint
    shadow_ends = view.x + (1.04 - view.x) * view.y / (view.y - 0.07)
    assert hidden_stretches(scan)[0] == pytest.approx([1000, shadow_ends * 1e3], abs=5)


@pytest.mark.parametrize("seed", range(3))
def test_a_bare_pole_is_seen_bare(studio, seed):
    scene = studio(seed=seed)
    scan = scan_frame(scene.setup, *scene.photograph(0.5, 0.145, -75), moving=False)
    assert [span.bare for span in scan.spans] == [True]
    assert scan.viewpoint.pole_at(scan.spans[0].high) > 1.4


@pytest.mark.parametrize("level", [0, 128, 255])
def test_a_covered_lens_sees_no_free_pole(studio, level):
    scene = studio()
    image, frames, time_s = scene.photograph(0.5, 0.145, -75)
    scan = scan_frame(scene.setup, np.full_like(image, level), frames, time_s, moving=False)
    assert scan.spans and not any(span.bare for span in scan.spans)


@pytest.mark.parametrize("brightest", [8, 30, 255])
def test_sensor_noise_in_the_dark_is_not_a_bare_pole(studio, brightest):
    scene = studio()
    image, frames, time_s = scene.photograph(0.5, 0.145, -75)
    noise = np.random.default_rng(0).integers(brightest, size=image.shape, dtype=np.uint8)
    scan = scan_frame(scene.setup, noise, frames, time_s, moving=False)
    assert scan.spans and not any(span.bare for span in scan.spans)


def test_a_larger_frame_gives_the_same_distance(studio):
    scene = studio([BLOCK])
    image, *pose = scene.photograph(0.7, 0.145, -75)
    small, large = (
        hidden_stretches(scan_frame(scene.setup, each, *pose, moving=False))[0, 0]
        for each in (image, cv2.resize(image, (1600, 1200)))
    )
    assert large == pytest.approx(small, abs=1)


def test_the_robots_own_body_is_not_judged(robot, studio):
    chain = Chain.of(robot)
    expected = expect(studio().setup, chain.frames(chain.seated(Stance(0.3, 0.5)), 0, 0.3))
    judged = expected.viewpoint.pole_at(expected.bearings[expected.on_pole])
    assert 0.35 < judged.min() < judged.max() < 0.5


def test_one_picture_usually_gives_the_width_of_a_plate(robot, studio):
    errors = []
    for seed in range(6):
        scene = studio([{**BLOCK, "height_mm": 5, "width_mm": 90}], seed)
        image, frames, _ = scene.photograph(0.7, 0.145, -75)
        lens, view = scene.setup.lens, Viewpoint.of(robot.camera, frames[0])
        errors.append(measure_underside(lens, lens.straighten(image), view, 1.0).width - 0.09)
    assert (np.abs(errors) < 0.008).sum() >= 5
