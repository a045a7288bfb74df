import cv2
import numpy as np
import pytest

from config.calibration_store import CalibrationStore
from config.errors import InputError
from drivers.cameras.files import read_lens

MATRIX = np.array([[500.0, 0, 325], [0, 500, 236], [0, 0, 1]])
TILTS = [(0.5, 0, 0), (-0.5, 0.1, 0.2), (0, 0.5, 0.1), (0.1, -0.5, 0), (0.4, 0.4, 0.5)]


def photograph(path, tilt):
    """A board of 10 by 7 squares through a known pinhole lens."""
    squares = 255 * (np.indices((7, 10)).sum(axis=0) % 2).astype(np.uint8)
    board = np.pad(squares, 1, constant_values=255).repeat(40, axis=0).repeat(40, axis=1)
    turn = cv2.Rodrigues(np.array(tilt, float))[0]
    plane = np.column_stack([turn[:, :2], turn @ (-240, -180, 0) + (0, 0, 600)])
    cv2.imwrite(str(path), cv2.warpPerspective(board, MATRIX @ plane, (640, 480), borderValue=128))
    return path


def test_the_focal_length_is_recovered_and_saved(pcrobot, tmp_path):
    paths = [photograph(tmp_path / f"{n}.png", tilt) for n, tilt in enumerate(TILTS)]
    cv2.imwrite(str(tmp_path / "blank.png"), np.zeros((480, 640), np.uint8))
    done = pcrobot("calibrate", "camera", *paths, "blank.png", "--board", "9X6", "--json")
    assert done.json["focal_px"] == pytest.approx([500, 500], rel=0.01)
    assert 0 < done.json["focal_doubt_px"] < 5
    assert done.json["images_used"] == 5 and "blank.png" in done.stderr
    assert list(CalibrationStore.real().load().camera.focal_px) == done.json["focal_px"]


def test_one_view_repeated_saves_nothing(pcrobot, tmp_path):
    done = pcrobot("calibrate", "camera", *[photograph(tmp_path / "a.png", TILTS[0])] * 5)
    assert done.returncode == 1 and "too alike" in done.stderr
    assert CalibrationStore.real().load().camera is None


def test_four_pictures_are_too_few(pcrobot, tmp_path):
    paths = [photograph(tmp_path / f"{n}.png", tilt) for n, tilt in enumerate(TILTS[:4])]
    done = pcrobot("calibrate", "camera", *paths)
    assert done.returncode == 2 and "at least 5" in " ".join(done.stderr.split())


@pytest.mark.parametrize(("board", "advice"), [("10x7", "not squares"), ("nine", "9x6")])
def test_a_wrong_board_is_explained(pcrobot, tmp_path, board, advice):
    done = pcrobot(
        "calibrate", "camera", photograph(tmp_path / "a.png", TILTS[0]), "--board", board
    )
    assert done.returncode == 2 and advice in done.stderr


ROS = """image_width: 640
image_height: 480
camera_name: narrow_stereo
camera_matrix:
  rows: 3
  cols: 3
  data: [500.,   0.     , 325.0,
           0.     , 500, 236.0,
           0.     ,   0.     ,   1.     ]
distortion_model: plumb_bob
distortion_coefficients:
  rows: 1
  cols: 5
  data: [-0.1, 0.02, 1e-03, 0.000000, 0.000000]
"""


def by_opencv(path):
    storage = cv2.FileStorage(str(path), cv2.FILE_STORAGE_WRITE)
    storage.write("image_width", 640), storage.write("image_height", 480)
    storage.write("camera_matrix", MATRIX)
    storage.write("distortion_coefficients", np.array([[-0.1], [0.02], [0.001], [0]]))
    storage.release()


def test_a_ros_or_opencv_file_gives_the_same_lens(tmp_path):
    for name in ("a.yml", "a.xml", "a.json"):
        by_opencv(tmp_path / name)
    (tmp_path / "ost.yaml").write_text(ROS)
    (tmp_path / "notepad.yaml").write_text(f"\n# mine\n{ROS}", "utf-8-sig", newline="\r\n")
    (tmp_path / "powershell.yaml").write_text(ROS, "utf-16", newline="\r\n")
    (lens,) = {read_lens(path) for path in tmp_path.glob("*.*")}
    assert lens.focal_px + lens.centre_px + lens.size_px == (500, 500, 325, 236, 640, 480)
    assert lens.distortion == (-0.1, 0.02, 0.001, 0, 0)


def test_a_calibration_file_is_kept_for_climbs(pcrobot, tmp_path):
    (tmp_path / "OST.YAML").write_text(ROS)
    assert pcrobot("calibrate", "camera", "OST.YAML").returncode == 0
    assert CalibrationStore.real().load().camera.centre_px == (325, 236)


@pytest.mark.parametrize(
    ("text", "advice"),
    [
        ("", "not a calibration"),
        (ROS[:110], "not a calibration"),
        ("a: " + "[" * 100_000, "too long"),
        (ROS.replace("plumb_bob", "equidistant"), "plumb_bob"),
        (ROS.replace("0.000000]", "0, 0.3, 0, 0]"), "plumb_bob"),
        (ROS.replace("image_height", "tall"), "image_height"),
        (ROS.replace("500.,", ".nan,"), "not those of a lens"),
        (ROS.replace("640", "320"), "not those of a lens"),
    ],
    ids=range(8),
)
def test_an_unusable_calibration_file_is_explained(tmp_path, text, advice):
    (tmp_path / "a.yaml").write_text(text)
    with pytest.raises(InputError, match=advice):
        read_lens(tmp_path / "a.yaml")
