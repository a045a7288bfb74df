import cv2
import numpy as np
import pytest

from planning.kinematics import Chain
from planning.problem import Stance
from simulation.camera import scenery, textures
from vision.expected import expect
from vision.lens import ROWS
from vision.map import Map
from vision.perception import take_in
from vision.rows import judge_rows
from vision.scan import read_rows, scan_picture

BLOCK = {"bottom_mm": 1000, "height_mm": 40, "width_mm": 70}
POLE, UNDERSIDE, FACE, _ = np.eye(4)


def scan_frame(setup, image, frames, time_s, moving):
    picture, expected = setup.lens.straighten(image), expect(setup, frames)
    return scan_picture(picture, judge_rows(picture, expected), expected, time_s, moving)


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


@pytest.mark.parametrize("seed", range(4))
def test_one_picture_gives_the_end_of_a_plates_underside(studio, seed):
    scene = studio([{**BLOCK, "height_mm": 5, "width_mm": 90}], seed)
    scan = scan_frame(scene.setup, *scene.photograph(0.7, 0.145, -75), moving=False)
    view, lip = scan.viewpoint, scan.sightings[0].lip
    assert view.y + (1.0 - view.x) * np.tan(view.axis + lip.angle) == pytest.approx(0.09, abs=0.004)


@pytest.mark.parametrize("seed", range(3))
@pytest.mark.parametrize("depth_mm", [20, 27, 60])
def test_an_obstacle_of_the_poles_own_wood_is_seen_though_no_broader(
    studio, monkeypatch, seed, depth_mm
):
    monkeypatch.setattr(scenery, "OWN_COLOUR", 1.0)
    scene = studio([{**BLOCK, "depth_mm": depth_mm}], seed)
    scan = scan_frame(scene.setup, *scene.photograph(0.75, 0.145, -75), moving=False)
    low, high = hidden_stretches(scan)[0]
    # The foot of one that is narrower than the pole makes no outline, and may be placed high.
    assert 992 < low < (1008 if depth_mm >= 27 else 1070) and high > 1200


@pytest.mark.parametrize("path", textures.PHOTOGRAPHS, ids=lambda path: path.stem)
def test_a_photograph_with_no_pole_in_it_frees_no_space(studio, path):
    scene = studio()
    _, frames, time_s = scene.photograph(0.5, 0.145, -75)
    image = cv2.resize(cv2.imread(str(path)), (640, 480))
    scan = scan_frame(scene.setup, image, frames, time_s, moving=False)
    assert take_in(Map.start(0.56), scan)[0].known_to < 0.6


def judged(studio, *runs):
    """What is read from runs of (rows, probabilities) up the picture; the rest is pole."""
    scene = studio()
    expected = expect(scene.setup, scene.photograph(0.8, 0.28, -95)[1])
    chances = np.vstack([np.tile(each, (rows, 1)) for rows, each in (*runs, (ROWS, POLE))])
    scan = read_rows(chances[:ROWS][::-1].astype(float), expected, 0.0, False)
    return scan.spans, scan.sightings, scan.bearings - scan.viewpoint.axis


def test_edges_are_placed_between_rows(studio):
    runs = (100, POLE), (1, (0.25, 0.75, 0, 0)), (49, UNDERSIDE), (30, FACE)
    _, (found,), bearings = judged(studio, *runs)
    edges = [edge.angle for edge in (found.foot, found.lip, found.top)]
    assert np.interp(edges, bearings, np.arange(ROWS)) == pytest.approx([99.75, 149.5, 179.5])


def test_a_vague_edge_measures_nothing(studio):
    _, (found,), _ = judged(studio, (100, POLE), (80, UNDERSIDE), (20, (0.55, 0.45, 0, 0)))
    assert found.foot and found.top is None and found.lip is None


def test_rows_in_doubt_are_neither_bare_nor_an_obstacle(studio):
    spans, sightings, _ = judged(studio, (100, POLE), (40, (0.55, 0.2, 0.2, 0.05)))
    assert [span.bare for span in spans] == [True, False, True] and not sightings


def test_an_obstacle_that_runs_out_of_the_picture_has_no_foot(studio):
    _, (found,), _ = judged(studio, (100, FACE))
    assert found.foot is None and found.lip is None and found.top
