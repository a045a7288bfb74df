"""Measure the camera's lens and mount, by swinging it about while it looks at the room."""

import math
from itertools import pairwise

import numpy as np

from bringup.bench import Bench
from bringup.hanging import measure_headings
from bringup.station import Station
from config.calibration import Calibration, CameraCalibration
from config.errors import HardwareError
from config.robot import SERVOS
from config.tuning.vision import Frames
from config.tuning.vision import SelfCalibration as Tuning
from controller.links.imu import joint_angles
from controller.links.messages import TICK_S
from drivers.cameras.camera import Camera, Image
from planning.kinematics import Chain
from planning.motion import Array
from vision.lens import Lens
from vision.self_calibration import CameraFit, fit_camera

# The corners of the camera's path, as j3's angle and the whole chain's bend, in degrees. It turns
# up from the floor, travels about 30 cm the way that it then looks, and turns down again.
PATH_DEG = (-30, 10), (-30, -45), (30, -45), (30, 0)
STEP_DEG = 5.5  # a corner can be followed over this, even through a cropped sensor
PLAIN = (
    "its pictures showed too little that kept still and could be followed. Uncover it, light the "
    "room, put things with plenty of detail in its view, and run pcrobot setup again"
)


def calibrate_camera(station: Station) -> str | None:
    """Saves what it measures. Returns a note if something is amiss."""
    bench = station.bench
    try:
        camera, _ = station.open_camera()
    except HardwareError as error:
        return f"The camera was not measured. {error}"
    station.operator.do(
        "Clamp g2 by its bar, jaws up, with the rest hanging free. The camera will look down and "
        "to one side: put things with plenty of detail there, such as books, from 0.5 to 2 m "
        "away, and stay out of its view.",
        lambda hands: hands.hang("g2"),
    )
    station.warn_of_jump(SERVOS)
    settings, lens = bench.robot.camera, bench.calibration.camera
    if lens is None or lens.size_px != settings.size_px:
        lens = settings.nominal_lens
    images, g1_frames = _photograph_room(station, camera)
    fit = fit_camera(settings, lens, images, g1_frames)
    narrow = fit and Lens.of(settings, fit.calibration).complaint
    if fit is None or not (narrow or _is_sure(fit)):
        return f"The camera was not measured, as {PLAIN}."
    station.save(Calibration(camera=CameraCalibration.model_validate(fit.calibration.model_dump())))
    station.operator.tell(_describe(fit, settings.nominal_lens.focal_px[0]))
    return f"It cannot climb by camera, as {narrow}." if narrow else None


def _photograph_room(station: Station, camera: Camera) -> tuple[list[Image], Array]:
    """A picture from each pose along the path, and g1's frame in each by the IMUs."""
    bench, chain = station.bench, Chain.of(station.bench.robot)
    poses = []
    for start, end in pairwise(PATH_DEG):
        steps = math.ceil(abs(np.subtract(end, start)).max() / STEP_DEG)
        poses += np.linspace(start, end, steps, endpoint=False).tolist()
    images, headings = [], []
    for number, (j3, bend) in enumerate(poses):
        station.operator.show_progress("Photographing the room", number / len(poses))
        bench.move({"j0": bend - j3, "j1": 0.0, "j2": 0.0, "j3": j3})
        headings.append(measure_headings(bench))
        images.append(_next_picture(bench, camera))
    bench.move({"j0": 0.0, "j3": 0.0})
    measured = np.array(headings)
    # The vice does not move, so g2's IMU has one heading throughout.
    measured[:, -1] = np.angle(np.exp(1j * measured[:, -1]).mean())
    angles = np.array([joint_angles(each) for each in measured])
    return images, chain.frames(angles, 1, 0.0)[:, 0]


def _next_picture(bench: Bench, camera: Camera) -> Image:
    asked_s = bench.now()
    while bench.now() < asked_s + Frames.LOST_S:
        frame = camera.latest()
        if frame is not None and frame.time_s >= asked_s:
            return frame.image
        bench.watch(TICK_S)
    raise HardwareError("The camera has stopped giving frames; check its cable.")


def _is_sure(fit: CameraFit) -> bool:
    return (
        fit.error_px < Tuning.WORST_ERROR_PX
        and fit.focal_doubt < Tuning.WORST_FOCAL_DOUBT
        and fit.aim_doubt < Tuning.WORST_AIM_DOUBT_RAD
    )


def _describe(fit: CameraFit, stated_focal_px: float) -> str:
    focal, mount = fit.calibration.focal_px[0], fit.calibration.mount
    assert mount
    u, v = mount.position_mm
    return (
        f"The camera's focal length is {focal:.0f} ± {focal * fit.focal_doubt:.0f} px, against the "
        f"robot file's {stated_focal_px:.0f}. It aims at {mount.aim_deg:.1f} ± "
        f"{math.degrees(fit.aim_doubt):.1f} degrees, from ({u:.1f}, {v:.1f}) ± "
        f"{fit.place_doubt * 1e3:.1f} mm."
    )
