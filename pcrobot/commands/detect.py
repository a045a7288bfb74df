import math
from collections.abc import Iterator
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import typer

from config.errors import InputError
from config.saving import writing
from pcrobot import options
from pcrobot.options import takes
from pcrobot.output import Exit, print_json, results

if TYPE_CHECKING:
    from vision.belief import Belief
    from vision.expected import Setup
    from vision.lens import Image


VIDEOS = (".avi", ".h264", ".mkv", ".mov", ".mp4")
MOST_PICTURES = 1000


def detect(
    images: list[Path] = typer.Argument(
        metavar="IMAGE...", help="The robot's pictures, or one video."
    ),
    out: Path = takes("DIR", "Where the annotated pictures go.", default=Path("detected")),
    pole_size: str | None = takes("SIZE", "25mm or 27x17mm; else the robot file's or the paper's."),
    interval: float | None = takes("SECONDS", "The time between pictures, to measure speeds."),
    joints: list[str] | None = takes(
        "J0,J1,J2,J3", "Degrees, for a side view with g2 holding; one per picture."
    ),
    robot_file: options.RobotFile = None,
    as_json: options.Json = False,
) -> None:
    """Measure the obstacles in pictures taken with g1 as the upper gripper.

    Example: pcrobot detect frame-1.jpg frame-2.jpg --interval 0.5
    """
    import cv2

    from reports import detection

    if interval is not None and not 0.001 <= interval <= 3600:
        raise InputError(f"--interval is {interval:g}; give seconds, from 0.001 to 3600.")
    if joints and len(joints) not in (1, len(images)):
        raise InputError(f"--joints is given {len(joints)} times; give it once, or once a picture.")
    poses = [_angles(text) for text in joints or ()]
    setup, timed = _setup(robot_file, pole_size), False
    pictures: list[dict[str, Any]] = []
    survey = detection.Survey(setup)
    for index, (name, time_s, image) in enumerate(_pictures(setup, images, interval)):
        frames = detection.frames_for(setup, poses[index % len(poses)] if poses else None)
        reading = survey.read(image, frames, time_s)
        with writing(out / f"{index + 1:03}-{Path(name).stem[:100]}.png") as path:
            out.mkdir(parents=True, exist_ok=True)
            path.write_bytes(cv2.imencode(".png", reading.annotated)[1].tobytes())
        timed = time_s > 0
        obstacles = [asdict(finding) for finding in reading.findings]
        seen = {"pole_found": reading.bare_to_mm is not None, "bare_to_mm": reading.bare_to_mm}
        told = {"problem": reading.problem, "obstacles": obstacles, "annotated": str(path)}
        pictures.append({"image": name, **seen, **told})
    series = survey.map.beliefs if timed or len(poses) > 1 else ()
    tracked = [_summary(belief, timed) for belief in series]
    if as_json:
        print_json({"images": pictures, "tracked": tracked})
    else:
        _print(pictures, tracked, "g2" if poses else "g1", out)
    raise typer.Exit(Exit.DONE if any(each["pole_found"] for each in pictures) else Exit.FAILED)


def _angles(text: str) -> list[float]:
    try:
        angles = [float(part) for part in text.split(",")]
    except ValueError:
        angles = []
    if len(angles) != 4 or not all(abs(angle) <= 180 for angle in angles):
        raise InputError(f"--joints is {text!r}; write four angles in degrees, as in 95,40,30,20.")
    return angles


def _setup(robot_file: Path | None, pole_size: str | None) -> "Setup":
    from config.calibration_store import CalibrationStore
    from config.robot import load_robot
    from runtime.unknown_pole import PoleFlags, describe_pole
    from vision.expected import Setup
    from vision.lens import Lens

    robot = load_robot(robot_file)
    pole = describe_pole(robot, PoleFlags(length="100m", size=pole_size), sim=True)
    return Setup(robot, Lens.of(robot.camera, CalibrationStore.real().load().camera), pole)


def _pictures(
    setup: "Setup", paths: list[Path], interval: float | None
) -> Iterator[tuple[str, float, "Image"]]:
    """Each picture's name, time and pixels. One that was stood upright is turned back."""
    import numpy as np

    from drivers.cameras.files import read_picture
    from drivers.cameras.sources import video_frames

    if len(paths) > MOST_PICTURES:
        raise InputError(f"{len(paths)} pictures are over the limit of {MOST_PICTURES}.")
    if len(paths) == 1 and paths[0].suffix.lower() in VIDEOS:
        stream = video_frames(paths[0], setup.robot.camera.frames_per_s)
        source = ((paths[0], time_s, image) for time_s, image in stream)
    else:
        source = ((path, 0.0, read_picture(path, as_shown=True)) for path in paths)
    count = 0
    for count, (path, time_s, image) in enumerate(source, 1):
        if count > MOST_PICTURES:
            raise InputError(f"{path}: over the limit of {MOST_PICTURES} frames; shorten it.")
        height, width = image.shape[:2]
        if not setup.lens.fits((width, height)):
            if not (setup.lens.turn_deg % 180 and setup.lens.fits((height, width))):
                raise InputError(
                    f"{path}: it is {width} x {height}, but the robot's camera gives "
                    f"{list(setup.lens.calibration.size_px)}; set camera.size_px or calibrate it."
                )
            image = np.ascontiguousarray(np.rot90(image, setup.lens.turn_deg // 90))
        yield str(path), (count - 1) * interval if interval else time_s, image
    if not count:
        raise InputError(f"{paths[0]}: the video has no frames.")


def _summary(belief: "Belief", timed: bool) -> dict[str, float | None]:
    from reports.detection import GRIP_AT_M

    shape, track = belief.shape if belief.is_measured else None, belief.track
    metres = {
        "distance_mm": belief.likeliest.bottom() - GRIP_AT_M,
        "height_mm": shape.height if shape else math.nan,
        "width_mm": shape.width if shape else math.nan,
        "speed_mm_s": track.speed if timed else math.nan,
    }
    return {key: None if math.isnan(x) else round(x * 1e3, 1) for key, x in metres.items()}


def _print(pictures: list[Any], tracked: list[Any], grip: str, out: Path) -> None:
    for picture in pictures:
        name = picture["image"]
        if not picture["pole_found"]:
            results.print(f"{name}: {picture['problem']}.")
        elif not picture["obstacles"]:
            results.print(f"{name}: bare pole to {picture['bare_to_mm']:.0f} mm above {grip}.")
        for found in picture["obstacles"]:
            about = "at least" if found["width_is_at_least"] else "about"
            width = f", {about} {found['width_mm']:.0f} mm wide" if found["width_mm"] else ""
            results.print(f"{name}: an obstacle {found['distance_mm']:.0f} mm above {grip}{width}.")
    words = {"height_mm": "mm high", "width_mm": "mm wide", "speed_mm_s": "mm/s up the pole"}
    for each in tracked:
        line = f"an obstacle starting {each['distance_mm']:.0f} mm above {grip}"
        for key, unit in words.items():
            line += "" if each[key] is None else f", {each[key]:.1f} {unit}"
        results.print(f"Over all the pictures: {line}.")
    results.print(f"Annotated pictures are in {out}")
