from dataclasses import dataclass, replace

import cv2
import numpy as np
import pytest

from config.scenario import load_scenario
from planning.kinematics import Chain
from planning.problem import Stance
from simulation.build import AS_DESIGNED, TrueBuild
from simulation.camera.device import SimulatedCamera
from simulation.camera.mesh import Prism
from simulation.camera.optics import Optics
from simulation.camera.renderer import Backdrop, Renderer
from simulation.camera.scenery import build_scenery
from simulation.camera.surroundings import Surroundings


@dataclass
class Stage:
    true_scenario: object
    poses: np.ndarray
    time_s: float = 0.0
    build: TrueBuild = AS_DESIGNED

    def body_poses(self):
        return self.poses


@pytest.fixture
def film(robot):
    """The newest frame at each tick, with these faults active from 1 s."""
    chain, poses = Chain.of(robot), np.tile(np.eye(4), (5, 1, 1))
    for pose, (x, y, turn) in zip(
        poses, chain.frames(chain.seated(Stance(0.5, 0.3)), 0, 0.5), strict=True
    ):
        pose[:2] = [[np.cos(turn), -np.sin(turn), 0, x], [np.sin(turn), np.cos(turn), 0, y]]

    def run(seconds, seed=0, faults=()):
        stage = Stage(load_scenario("paper-multistep", robot), poses)
        camera = SimulatedCamera(
            robot,
            lambda: stage,
            seed,
            lambda: stage.time_s,
            lambda f: f in faults and stage.time_s > 1,
        )
        frames = []
        for stage.time_s in np.arange(0, seconds, 0.02):
            frames.append(camera.latest())
        return frames

    return run


def test_frames_come_at_the_cameras_rate_and_are_drawn_only_on_request(film):
    frames = list(filter(None, film(2.0)))
    assert len({frame.time_s for frame in frames}) == pytest.approx(30, abs=1)
    assert not any("image" in vars(frame) for frame in frames)
    assert frames[-1].image.shape == (480, 640, 3)


def test_the_seed_decides_the_picture(film):
    first, again, other = (film(0.2, seed)[-1].image for seed in (1, 1, 2))
    assert np.array_equal(first, again) and cv2.absdiff(first, other).mean() > 10


@pytest.mark.parametrize(("fault", "newest_s"), [("camera-dead", 0.95), ("camera-stale", 3.0)])
def test_faults_hold_frames_back(film, fault, newest_s):
    assert film(6.0, faults=[fault])[-1].time_s == pytest.approx(newest_s, abs=0.1)


def test_a_rolling_shutter_leans_an_upright_line_that_is_moving(robot):
    optics, rng = Optics(robot.camera, np.random.default_rng(0)), np.random.default_rng(0)
    ideal = np.zeros((*optics.ideal_size[::-1], 3), np.uint8)
    ideal[:, optics.ideal_size[0] // 2 :] = 200
    still, moving = (
        (optics.develop(ideal, np.array([speed, 0]), rng)[[40, -40], :, 1] < 100).sum(axis=1)
        for speed in (0, 600)
    )
    assert np.diff(moving - still) == pytest.approx(600 * optics.rolling_s * 400 / 480, abs=2)


def test_an_obstacle_shades_the_pole_below_it(robot):
    scenario, rng = load_scenario("paper-multistep", robot), np.random.default_rng(0)
    scenery = build_scenery(robot, scenario, "indoors", rng)
    scenery = replace(scenery, toward_sun=np.array([0.6, 0.8, 0]), dapple=scenery.dapple * 0 + 1)
    bare = replace(scenery, solids=scenery.solids[:-1])
    eye, bodies = np.eye(4), np.tile(np.eye(4), (5, 1, 1))

    def dimmed(place):
        eye[:3] = [[1, 0, 0, place], [0, 0, -1, 0.1], [0, 1, 0, 0]]
        pictures = (Renderer(each).draw(eye, bodies, 0, 400, (8, 8)) for each in (scenery, bare))
        return np.divide(*(each.mean() for each in pictures))

    assert dimmed(0.89) < 0.9 and dimmed(0.85) == 1  # the shadow ends at 970 - 130 * 0.75


@pytest.mark.thorough
def test_a_concave_face_is_drawn_where_opencv_projects_it():
    outline = np.array([[0, 0], [0.3, 0], [0.3, 0.1], [0.1, 0.1], [0.1, 0.25], [0, 0.25]])
    turn, place, frame = np.array([0.4, -0.3, 0.2]), np.array([-0.1, -0.1, 1.0]), np.eye(4)
    frame[:3, :3], frame[:3, 3] = cv2.Rodrigues(turn)[0], place
    white = np.full((256, 256, 3), 255, np.uint8)
    around = Surroundings([Prism(outline, (0, 0), 0, 1, frame)], [white], 1)
    drawn = Backdrop(around, np.eye(3)[0]).draw(np.eye(4), 400, (321, 241))[..., 0] > 0
    matrix = np.array([[400.0, 0, 160], [0, 400, 120], [0, 0, 1]])
    corners = cv2.projectPoints(np.pad(outline, ((0, 0), (0, 1))), turn, place, matrix, None)[0]
    expected = cv2.fillPoly(np.zeros((241, 321), np.uint8), [corners.round().astype(np.int32)], 1)
    assert (drawn & (expected > 0)).sum() / (drawn | (expected > 0)).sum() > 0.94
