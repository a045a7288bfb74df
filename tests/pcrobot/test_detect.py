import cv2
import numpy as np
import pytest

from config.calibration import Calibration
from config.calibration_store import CalibrationStore
from config.scenario import load_scenario
from planning.kinematics import Chain
from planning.problem import Stance
from simulation.camera.optics import Optics, mount_pose
from simulation.camera.renderer import Renderer
from simulation.camera.scenery import build_scenery

ROOM = 1
SIDE_VIEWS = "69,93,39,-17", "111,33,35,19"


@pytest.fixture
def photograph(robot, tmp_path):
    """Save a picture of a scenario, from a calibrated camera."""
    rng, chain = np.random.default_rng(3), Chain.of(robot)
    optics = Optics(robot.camera, rng)
    CalibrationStore.real().add(Calibration(camera=optics.calibration))

    def save(name, scenario, holder, at, angles=None, time_s=0.0):
        scenery = build_scenery(
            robot, load_scenario(scenario, robot), "indoors", np.random.default_rng(ROOM)
        )
        angles = chain.seated(Stance(at, at - 0.2)) if angles is None else np.radians(angles)
        poses = np.tile(np.eye(4), (5, 1, 1))
        for pose, (x, y, turn) in zip(poses, chain.frames(angles, holder, at), strict=True):
            pose[:2] = [[np.cos(turn), -np.sin(turn), 0, x], [np.sin(turn), np.cos(turn), 0, y]]
        eye = poses[0] @ mount_pose(robot.camera)
        ideal = Renderer(scenery).draw(eye, poses, time_s, optics.focal, optics.ideal_size)
        cv2.imwrite(str(tmp_path / name), optics.develop(ideal, np.zeros(2), rng))
        return name

    return save


def test_distance_width_and_speed(pcrobot, photograph, tmp_path):
    names = [photograph(f"{n}.jpg", "paper-moving", 0, 0.5, time_s=n) for n in range(3)]
    result = pcrobot("detect", *names, "--interval", 1, "--json").json
    found = [image["obstacles"][0] for image in result["images"]]
    # With no measured mount the aim comes from the edges, to half a degree.
    assert [each["distance_mm"] for each in found] == pytest.approx([300, 280, 260], abs=7)
    assert found[0]["width_mm"] == pytest.approx(130, abs=8)
    assert result["tracked"][0]["speed_mm_s"] == pytest.approx(-20, abs=2)
    assert cv2.imread(str(tmp_path / result["images"][0]["annotated"])).shape[0] == 640


def test_side_views_give_the_height(pcrobot, photograph):
    arguments = []
    for n, joints in enumerate(SIDE_VIEWS):
        angles = [float(angle) for angle in joints.split(",")]
        arguments += [
            photograph(f"{n}.png", "paper-multistep", 1, 0.79, angles),
            "--joints",
            joints,
        ]
    (tracked,) = pcrobot("detect", *arguments, "--json").json["tracked"]
    assert [tracked["height_mm"], tracked["width_mm"]] == pytest.approx([40, 130], abs=6)


SPOILT = {
    "too small": lambda image: cv2.resize(image, (320, 240), interpolation=cv2.INTER_AREA),
    "blurred": lambda image: cv2.GaussianBlur(image, (0, 0), 4),
    "washed out": lambda image: cv2.convertScaleAbs(image, alpha=6, beta=60),
    "upside down": lambda image: image[::-1, ::-1],
}


def test_a_spoilt_picture_is_no_evidence_and_the_cause_is_named(pcrobot, photograph, tmp_path):
    sound = cv2.imread(str(tmp_path / photograph("sound.png", "free-climb", 0, 0.5)))
    for cause, spoil in SPOILT.items():
        cv2.imwrite(str(tmp_path / f"{cause}.png"), spoil(sound))
    half_turn = "4d4d002a 00000008 0001 0112 0003 00000001 00030000 00000000"
    exif = np.frombuffer(bytes.fromhex(half_turn), np.uint8)
    tagged = str(tmp_path / "tagged.jpg"), sound[::-1, ::-1], [cv2.IMAGE_METADATA_EXIF], [exif]
    cv2.imwriteWithMetadata(*tagged)
    names = *(f"{cause}.png" for cause in SPOILT), "tagged.jpg", "upside down.png"
    *spoilt, righted, later = pcrobot("detect", *names, "--json").json["images"]
    for cause, picture in zip([*SPOILT, "upside down"], [*spoilt, later], strict=True):
        assert picture["bare_to_mm"] is None and cause in picture["problem"], cause
    cv2.imwrite(str(tmp_path / "untagged.jpg"), sound)
    (untagged,) = pcrobot("detect", "untagged.jpg", "--json").json["images"]
    assert righted["bare_to_mm"] == pytest.approx(untagged["bare_to_mm"], abs=20)
    assert righted["bare_to_mm"] >= 200


def test_a_picture_without_the_pole_is_not_measured(pcrobot, tmp_path):
    noise = np.random.default_rng(0).integers(255, size=(480, 640, 3), dtype=np.uint8)
    cv2.imwrite(str(tmp_path / "noise.png"), noise)
    done = pcrobot("detect", "noise.png")
    assert done.returncode == 1 and "no pole" in done.stdout


@pytest.mark.parametrize(
    ("arguments", "advice"),
    [
        (["empty.jpg"], "not a picture"),
        (["square.png"], "100 x 100"),
        (["square.png", "--interval", "nan"], "--interval"),
        (["square.png", "--joints", "1,2,nan,4"], "four angles"),
    ],
)
def test_bad_input_is_explained(pcrobot, tmp_path, arguments, advice):
    (tmp_path / "empty.jpg").touch()
    cv2.imwrite(str(tmp_path / "square.png"), np.zeros((100, 100), np.uint8))
    done = pcrobot("detect", *arguments)
    assert done.returncode == 2 and advice in done.stderr
