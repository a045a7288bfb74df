"""A flight as a video. imageio-ffmpeg brings the encoders, so the system needs none."""

from collections.abc import Iterator
from contextlib import suppress
from pathlib import Path
from subprocess import PIPE, Popen

from imageio_ffmpeg import get_ffmpeg_exe

from config.errors import InputError
from config.saving import replacing
from drivers.cameras.camera import Image
from reports.export.frames import HEIGHT, WIDTH, Painter
from reports.export.moments import header_of, moments
from runtime.log.reader import FlightLog

# ffmpeg's options for each kind. Browsers and phones play H.264.
CODINGS = {
    ".mp4": "-vcodec libx264 -pix_fmt yuv420p",
    ".webm": "-vcodec libvpx -b:v 1M",
    ".avi": "-vcodec mjpeg -q:v 4",
    ".gif": "-vf split[a][b];[a]palettegen[p];[b][p]paletteuse=dither=none",
}
FRAMES_PER_S, GIF_FRAMES_PER_S = 25, 10
MOST_GIF_FRAMES = 400  # ffmpeg keeps them all in memory
SPEEDS = 0.1, 1000.0


def check_video(path: Path, speed: float) -> None:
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
