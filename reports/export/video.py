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

# Browsers and phones play H.264, which OpenCV's wheel cannot write.
CODECS = {".mp4": "libx264", ".webm": "libvpx", ".avi": "mpeg4"}
FRAMES_PER_S = 25
GIF_FRAMES_PER_S = 10
MOST_GIF_FRAMES = 400  # Pillow keeps them all in memory
SPEEDS = 0.1, 1000.0


def check_video(path: Path, speed: float) -> None:
    if path.suffix.lower() not in (*CODECS, ".gif"):
        raise InputError(f"{path}: cannot make this kind of video; use {', '.join(CODECS)}, .gif.")
    if path.exists() and not path.is_file():
        raise InputError(f"{path}: a video needs an ordinary file; give a file's name.")
    if not SPEEDS[0] <= speed <= SPEEDS[1]:
        raise InputError(f"The video's speed is {speed:g}; use {SPEEDS[0]:g} to {SPEEDS[1]:g}.")


def write_video(log: FlightLog, path: Path, speed: float) -> float:
    """Returns the speed at which it plays, which for a long GIF is more than was asked."""
    with replacing(path) as draft, log.understanding():
        if path.suffix.lower() == ".gif":
            duration_s = max(moment.time_s for moment in moments(log))
            speed = max(speed, duration_s * GIF_FRAMES_PER_S / MOST_GIF_FRAMES)
            _write_gif(_frames(log, speed / GIF_FRAMES_PER_S), draft)
        else:
            _encode(_frames(log, speed / FRAMES_PER_S), draft, path)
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


def _encode(frames: Iterator[Image], draft: Path, path: Path) -> None:
    source = f"-f rawvideo -pix_fmt bgr24 -s {WIDTH}x{HEIGHT} -r {FRAMES_PER_S} -i -"
    coding = f"-vcodec {CODECS[path.suffix.lower()]} -pix_fmt yuv420p -b:v 1M"
    command = [get_ffmpeg_exe(), "-v", "quiet", *source.split(), *coding.split(), draft]
    with suppress(BrokenPipeError), Popen(command, stdin=PIPE) as encoder:
        assert encoder.stdin
        encoder.stdin.writelines(frame.tobytes() for frame in frames)
    if encoder.returncode:
        raise InputError(f"{path}: the video was cut short; check that the disk has room.")


def _write_gif(frames: Iterator[Image], draft: Path) -> None:
    from PIL import Image as Pillow

    pictures = (
        Pillow.fromarray(frame[..., ::-1]).quantize(128, Pillow.Quantize.FASTOCTREE)
        for frame in frames
    )
    first = next(pictures)
    frame_ms = 1000 / GIF_FRAMES_PER_S
    first.save(draft, "GIF", save_all=True, append_images=pictures, duration=frame_ms, loop=0)
