import queue
import sys
import threading
import time
from contextlib import closing
from types import SimpleNamespace
from unittest.mock import Mock

import cv2
import numpy as np
import pytest

from config.errors import HardwareError, InputError
from drivers.cameras import sources

PICTURE = np.zeros((480, 640, 3), np.uint8)


def camera_at(robot, source):
    return robot.camera.model_copy(update={"source": source})


class FakeCapture:
    """V4L2 through OpenCV: two frames stamped `age_s` ago, and then a read that stalls."""

    def __init__(self, age_s, picture=PICTURE):
        self.age_s, self.frames, self.unstall = age_s, [picture] * 2, threading.Event()

    def isOpened(self):
        return True

    def set(self, *_):
        return True

    def get(self, _):
        return (time.monotonic() - self.age_s) * 1e3

    def read(self):
        if self.frames:
            return True, self.frames.pop()
        self.unstall.wait()
        return False, None

    def release(self):
        pass


@pytest.fixture
def usb(robot, tmp_path, monkeypatch):
    (tmp_path / "video0").touch()
    monkeypatch.setattr(sources, "CLOSING_S", 0.01)
    captures = []

    def plug_in(capture):
        captures.append(capture)
        monkeypatch.setattr(sources.cv2, "VideoCapture", lambda *_: capture)
        return camera_at(robot, f"usb:{tmp_path / 'video0'}")

    yield plug_in
    for capture in captures:
        capture.unstall.set()


def test_a_usb_frame_carries_the_drivers_stamp_and_a_stalled_read_blocks_nobody(usb):
    began = time.monotonic()
    with closing(sources.open_camera(usb(FakeCapture(age_s=2.0)))) as camera:
        assert began - 2.0 <= camera.latest().time_s <= time.monotonic() - 2.0


def test_frames_never_queue_up_behind_a_slow_reader():
    driver, taken = queue.Queue(4), threading.Semaphore(0)

    def frames():
        while (number := driver.get()) is not None:
            yield float(number), PICTURE
            taken.release()

    with closing(sources.LiveCamera(frames())) as camera:
        for number in range(20):  # and nobody asks for one meanwhile
            driver.put_nowait(number)
            assert taken.acquire(timeout=30)
        assert camera.latest().time_s == 19
        driver.put(None)


@pytest.mark.filterwarnings("error")
def test_a_driver_that_fails_leaves_its_last_frame_to_grow_old():
    def frames():
        yield 1.0, PICTURE
        raise RuntimeError("the camera was unplugged")

    with closing(sources.LiveCamera(frames())) as camera:
        camera.first(30)
    assert camera.latest().time_s == 1.0


def test_a_stamp_from_another_clock_is_replaced_by_the_time_of_arrival(usb):
    began = time.monotonic()
    with closing(sources.open_camera(usb(FakeCapture(age_s=-1e6)))) as camera:
        assert began <= camera.latest().time_s <= time.monotonic()


def test_frames_of_another_size_are_refused(usb):
    with pytest.raises(HardwareError, match="320 x 240"):
        sources.open_camera(usb(FakeCapture(0.0, PICTURE[::2, ::2])))


def test_a_camera_that_opens_but_gives_nothing_is_reported(usb):
    capture = FakeCapture(0.0)
    capture.frames = []
    capture.unstall.set()
    with pytest.raises(HardwareError, match="csi:0"):
        sources.open_camera(usb(capture))


class Ribbon:
    """Picamera2, which crops its sensor to the shape of the picture that is asked for."""

    create_video_configuration = dict
    is_closed = False

    def __init__(self, monkeypatch, sensor, controls=()):
        self.sensor_resolution, self.camera_controls = sensor, controls
        monkeypatch.setitem(sys.modules, "picamera2", SimpleNamespace(Picamera2=lambda _: self))

    def configure(self, settings):
        self.settings = settings

    def start(self):
        width, height = self.settings["main"]["size"]
        self.width_seen = min(1, width / height * np.divide(*self.sensor_resolution[::-1]))
        self._picture = np.zeros((height, width, 3), np.uint8)

    def capture_arrays(self, _):
        time.sleep(0.01)
        stamp = time.clock_gettime_ns(time.CLOCK_BOOTTIME) - 10**9
        return [self._picture], {"SensorTimestamp": stamp}

    def close(self):
        self.is_closed = True


def test_a_csi_frame_is_stamped_by_its_sensor(robot, monkeypatch):
    device, began = Ribbon(monkeypatch, (3280, 2464)), time.monotonic()  # a Camera Module 2
    with closing(sources.open_camera(camera_at(robot, "CSI:0"))) as camera:
        assert began - 1.01 <= camera.latest().time_s <= time.monotonic() - 0.99
    assert device.settings["raw"] == {"size": (1640, 1232)}
    assert "LensPosition" not in device.settings["controls"]


def test_a_camera_module_3_shows_its_whole_width_and_is_focused_near(robot, monkeypatch):
    device = Ribbon(monkeypatch, (4608, 2592), ["AfMode", "LensPosition"])
    with closing(sources.open_camera(camera_at(robot, "csi:0"))) as camera:
        assert camera.latest().image.shape == (480, 640, 3)
    controls = device.settings["controls"]
    assert device.width_seen == pytest.approx(1) and device.is_closed
    assert (controls["AfMode"], controls["LensPosition"]) == pytest.approx((0, 1 / 0.3))


@pytest.mark.parametrize("error", [OSError(12, "no memory"), KeyError("crop"), RuntimeError()])
@pytest.mark.parametrize("step", ["configure", "start"])
def test_a_ribbon_camera_that_fails_to_start_is_closed(robot, monkeypatch, step, error):
    device = Ribbon(monkeypatch, (4056, 3040))
    setattr(device, step, Mock(side_effect=error))
    with pytest.raises(HardwareError, match="rpicam-hello"):
        sources.open_camera(camera_at(robot, "csi:0"))
    assert device.is_closed


def test_a_video_plays_in_order_at_its_own_rate(robot, tmp_path):
    path = tmp_path / "climb.avi"
    writer = cv2.VideoWriter(str(path), cv2.VideoWriter.fourcc(*"MJPG"), 50, (640, 480))
    for level in (0, 100, 200):
        writer.write(PICTURE + level)
    writer.release()
    times, images = zip(*sources.open_stream(camera_at(robot, f"file:{path}")), strict=True)
    assert np.diff(times) == pytest.approx([0.02, 0.02])
    assert [image.mean() for image in images] == pytest.approx([0, 100, 200], abs=4)


@pytest.mark.parametrize(
    ("source", "error", "advice"),
    [
        ("webcam", InputError, "usb:NUMBER"),
        ("file:{folder}/absent.mp4", InputError, "no such video"),
        ("usb:{folder}/absent", HardwareError, "--known-map"),
        ("csi:0", HardwareError, "python3-picamera2"),
    ],
)
def test_a_missing_camera_is_explained(robot, tmp_path, monkeypatch, source, error, advice):
    monkeypatch.setitem(sys.modules, "picamera2", None)
    with pytest.raises(error, match=advice):
        sources.open_camera(camera_at(robot, source.format(folder=tmp_path)))
