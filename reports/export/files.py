"""Write every file that an export asks for, having first seen that all of them can be written."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen
from typing import Any

from imageio_ffmpeg import get_ffmpeg_exe

from config.errors import InputError
from config.robot import Robot, load_robot
from config.saving import Kind, check_output, replacing
from drivers.cameras.camera import Image
from reports.export import descriptions
from reports.export.frames import HEIGHT, WIDTH, Painter
from reports.export.moments import header_of, moments
from reports.export.table import write_csv
from runtime.log.reader import FlightLog

KINDS = {"csv": Kind.TABLE, "video": Kind.VIDEO, "urdf": Kind.URDF, "mjcf": Kind.MJCF}
DESCRIPTIONS = {"urdf": descriptions.urdf, "mjcf": descriptions.mjcf}
# ffmpeg's options for each kind. Browsers and phones play H.264.
# imageio-ffmpeg brings the encoders, so the system needs none.
CODINGS = {
    ".mp4": "-vcodec libx264 -pix_fmt yuv420p",
    ".webm": "-vcodec libvpx -b:v 1M",
    ".avi": "-vcodec mjpeg -q:v 4",
    ".gif": "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none",
}
FRAMES_PER_S, GIF_FRAMES_PER_S = 25, 10
MOST_GIF_FRAMES = 400  # ffmpeg keeps them all in memory
SPEEDS = 0.1, 1000.0


def export(
    log_path: Path | None, robot: Robot | None, speed: float, **files: Path | None
) -> dict[str, Any]:
    """Left out, the robot is the log's, or else the default. Returns what `--json` prints."""
    outputs = {name: path for name, path in files.items() if path}
    _check(log_path, outputs, speed)
    log = FlightLog(log_path) if log_path else None
    robot = robot or (header_of(log).problem.robot if log else load_robot())
    result: dict[str, Any] = {"files": {name: str(path) for name, path in outputs.items()}}
    for name, path in outputs.items():
        if name in DESCRIPTIONS:
            with replacing(path) as draft:
                draft.write_text(DESCRIPTIONS[name](robot), encoding="utf-8")
        elif log:
            if name == "csv":
                result["rows"], result["has_truth"] = write_csv(log, path)
            else:
                result["speed"] = round(write_video(log, path, speed), 2)
            result["complete"] = log.whole
    return result


def _check(log_path: Path | None, outputs: dict[str, Path], speed: float) -> None:
    if not outputs:
        raise InputError("Say what to export: a file for --csv, --video, --urdf or --mjcf.")
    if log_path is None and outputs.keys() - DESCRIPTIONS:
        raise InputError(
            "A CSV or a video is made from a flight log; name one, as in "
            "pcrobot export climb.mcap --csv climb.csv."
        )
    if "video" in outputs:
        _check_video(outputs["video"], speed)
    for name, path in outputs.items():
        check_output(path, KINDS[name])


def _check_video(path: Path, speed: float) -> None:
    if path.suffix.lower() not in CODINGS:
        raise InputError(f"{path}: cannot make this kind of video; use {', '.join(CODINGS)}.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: a video needs an ordinary file; give a file's name.")
    if not SPEEDS[0] <= speed <= SPEEDS[1]:
        raise InputError(f"The video's speed is {speed:g}; use {SPEEDS[0]:g} to {SPEEDS[1]:g}.")


def write_video(log: FlightLog, path: Path, speed: float) -> float:
    """Returns the speed at which it plays, which for a long GIF is more than was asked."""
    suffix, rate = path.suffix.lower(), FRAMES_PER_S
    with replacing(path) as draft, log.understanding():
        if suffix == ".gif":
            rate = GIF_FRAMES_PER_S
            duration_s = max(moment.time_s for moment in moments(log))
            speed = max(speed, duration_s * rate / MOST_GIF_FRAMES)
        source = f"-v quiet -f rawvideo -pix_fmt bgr24 -s {WIDTH}x{HEIGHT} -r {rate} -i -"
        command = [get_ffmpeg_exe(), *source.split(), *CODINGS[suffix].split(), str(draft)]
        with suppress(BrokenPipeError), Popen(command, stdin=PIPE) as encoder:
            assert encoder.stdin
            encoder.stdin.writelines(frame.tobytes() for frame in _frames(log, speed / rate))
        if encoder.returncode:
            raise InputError(f"{path}: the video was cut short; check that the disk has room.")
    return speed


def _frames(log: FlightLog, every_s: float) -> Iterator[Image]:
    painter = Painter(header_of(log))
    due_s = None
    for moment in moments(log):
        painter.note(moment)
        due_s = moment.time_s if due_s is None else due_s
        while due_s <= moment.time_s + 1e-4:
            yield painter.paint(moment)
            due_s += every_s
    yield painter.paint(moment)
