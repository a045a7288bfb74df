"""The three kinds of camera as blocking streams of timed frames, and the thread that drains one."""

import threading
import time
from collections.abc import Generator
from contextlib import ExitStack, closing, suppress
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from config.camera import Camera
from config.errors import HardwareError, InputError
from drivers.cameras.camera import Image
from drivers.cameras.compression import Compressed, compress

Stream = Generator[tuple[float, Image], None, None]  # capture times are on time.monotonic()

FORMS = "write usb:NUMBER, usb:/dev/DEVICE, csi:NUMBER or file:VIDEO"
OLDEST_STAMP_S = 60.0  # a stamp any farther from now is on some other clock
SHORT_EXPOSURES = 1  # libcamera's number; it raises the gain first, so that a swing blurs less
MANUAL_FOCUS = 0  # to focus again would change the focal length that was measured
RETRY_S, MOST_FAILURES = 0.05, 20
FIRST_FRAME_S = 4.0
CLOSING_S = 0.5


def open_stream(camera: Camera) -> Stream:
    """Open the camera that `camera.source` names, or say what is missing."""
    kind, _, place = (part.strip() for part in camera.source.partition(":"))
    match kind.lower():
        case "usb" if place:
            device = f"/dev/video{place}" if place.isdecimal() else place
            return _usb_frames(_open_usb(device, camera))
        case "csi" if place.isdecimal():
            return _open_csi(int(place), camera)
        case "file" if place:
            return _paced(_open_file(Path(place).expanduser()), camera.frames_per_s)
    raise InputError(f"camera.source is {camera.source!r}; {FORMS}.")


def _open_usb(device: str, camera: Camera) -> cv2.VideoCapture:
    if not Path(device).exists():
        raise HardwareError(
            f"There is no camera at {device}. Plug it in, set camera.source in the robot file, "
            "or climb with --known-map."
        )
    capture = cv2.VideoCapture(device, cv2.CAP_V4L2)
    if not capture.isOpened():
        raise HardwareError(
            f"The camera at {device} will not open. Close other programs that use it, and check "
            "that you are in the video group."
        )
    capture.set(cv2.CAP_PROP_FRAME_WIDTH, camera.size_px[0])
    capture.set(cv2.CAP_PROP_FRAME_HEIGHT, camera.size_px[1])
    capture.set(cv2.CAP_PROP_FPS, camera.frames_per_s)
    capture.set(cv2.CAP_PROP_AUTOFOCUS, 0)  # focusing changes the focal length that was measured
    return capture


def _usb_frames(capture: cv2.VideoCapture) -> Stream:
    try:
        failures = 0
        while failures < MOST_FAILURES:
            read, image = capture.read()  # a stalled camera blocks this for 10 s
            failures = 0 if read else failures + 1
            if not read:
                time.sleep(RETRY_S)
                continue
            now, stamp = time.monotonic(), capture.get(cv2.CAP_PROP_POS_MSEC) / 1e3
            yield stamp if 0 <= now - stamp < OLDEST_STAMP_S else now, np.asarray(image, np.uint8)
    finally:
        capture.release()


def _open_csi(number: int, camera: Camera) -> Stream:
    # OpenCV opens a CSI camera under libcamera, but every read then fails.
    try:
        from picamera2 import Picamera2
    except ImportError:
        raise HardwareError(
            "A CSI camera needs Picamera2. Run `sudo apt install python3-picamera2`, and make "
            "pcrobot's virtual environment with --system-site-packages."
        ) from None
    with ExitStack() as opened:
        try:
            device = opened.enter_context(closing(Picamera2(number)))
            margin = _start_csi(device, camera)
        except Exception as error:  # Picamera2 raises whatever its drivers do
            raise HardwareError(
                f"CSI camera {number} will not start ({error}). Close other programs that use "
                "it, and check its ribbon with `rpicam-hello`."
            ) from None
        opened.pop_all()

    def frames() -> Stream:
        with closing(device):
            while True:
                (image,), metadata = device.capture_arrays(["main"])
                image = cv2.copyMakeBorder(image, margin, margin, 0, 0, cv2.BORDER_REPLICATE)
                # The stamp is in nanoseconds since boot.
                age = time.clock_gettime(time.CLOCK_BOOTTIME) - metadata["SensorTimestamp"] / 1e9
                yield time.monotonic() - age, image

    return frames()


def _start_csi(device: Any, camera: Camera) -> int:
    """Start it on its whole sensor, and give the rows to add above and below each frame.

    Left to choose, libcamera takes a mode that sees only the sensor's middle, and then
    crops a wide sensor to the picture's shape. Every Pi camera's half-size mode is whole.
    To list the modes would start each in turn, which can use up a small Pi's memory.
    """
    (width, height), (sensor_width, sensor_height) = camera.size_px, device.sensor_resolution
    margin = max(0, round((height - width * sensor_height / sensor_width) / 2))
    binning = 2 if sensor_width >= 2 * width else 1
    main = {"size": (width, height - 2 * margin), "format": "RGB888"}  # blue first in memory
    raw = {"size": (sensor_width // binning, sensor_height // binning)}
    controls = {"FrameRate": camera.frames_per_s, "AeExposureMode": SHORT_EXPOSURES}
    if "LensPosition" in device.camera_controls:  # which is in dioptres
        controls |= {"AfMode": MANUAL_FOCUS, "LensPosition": 1e3 / camera.focus_mm}
    device.configure(device.create_video_configuration(main=main, raw=raw, controls=controls))
    device.start()
    return margin


def _open_file(path: Path) -> cv2.VideoCapture:
    if not path.is_file():
        raise InputError(f"{path}: no such video file; check the path.")
    capture = cv2.VideoCapture(str(path.resolve()))
    if not capture.isOpened():
        raise InputError(f"{path}: not a picture or video that OpenCV can read.")
    return capture


def video_frames(path: Path, frames_per_s: float) -> Stream:
    """A video's frames as fast as they decode, timed from its start."""
    return _decoded(_open_file(path), frames_per_s)


def _decoded(capture: cv2.VideoCapture, frames_per_s: float) -> Stream:
    stated = capture.get(cv2.CAP_PROP_FPS)
    period_s, count = 1 / (stated if stated > 0 else frames_per_s), 0
    try:
        while (frame := capture.read())[0]:
            yield count * period_s, np.asarray(frame[1], np.uint8)
            count += 1
    finally:
        capture.release()


def _paced(capture: cv2.VideoCapture, frames_per_s: float) -> Stream:
    """A video played in real time. At its end the camera has died."""
    start = time.monotonic()
    for offset_s, image in _decoded(capture, frames_per_s):
        time.sleep(max(0.0, start + offset_s - time.monotonic()))
        yield start + offset_s, image


class LiveCamera:
    """Drained by a thread, so that frames never queue and a stalled read blocks no one.

    The thread spends its time inside OpenCV or libcamera, where it holds no Python lock.
    """

    def __init__(self, stream: Stream) -> None:
        self._newest: Compressed | None = None
        self._begun, self._closing = threading.Event(), threading.Event()
        self._thread = threading.Thread(target=self._drain, args=(stream,), daemon=True)
        self._thread.start()

    def latest(self) -> Compressed | None:
        return self._newest

    def first(self, timeout_s: float) -> Compressed | None:
        self._begun.wait(timeout_s)
        return self._newest

    def close(self) -> None:
        self._closing.set()
        self._thread.join(CLOSING_S)

    def _drain(self, stream: Stream) -> None:
        # A camera that is unplugged just stops giving frames, and is missed by their age.
        with suppress(OSError, RuntimeError, cv2.error), closing(stream):
            for time_s, image in stream:
                self._newest = compress(time_s, image)
                self._begun.set()
                if self._closing.is_set():
                    break
        self._begun.set()


def open_camera(camera: Camera) -> LiveCamera:
    """Open the robot's camera and wait until it has given a frame of the size that was set."""
    live = LiveCamera(open_stream(camera))
    frame = live.first(FIRST_FRAME_S)
    if frame is not None and frame.image.shape[1::-1] == camera.size_px:
        return live
    live.close()
    if frame is None:
        raise HardwareError(
            f"The camera {camera.source} opens but gives no frames. Check its cable; for one on a "
            'ribbon, set camera.source = "csi:0".'
        )
    height, width = frame.image.shape[:2]
    raise HardwareError(
        f"The camera {camera.source} gives {width} x {height} frames, but camera.size_px is "
        f"{list(camera.size_px)}; set it to a size that the camera has."
    )
