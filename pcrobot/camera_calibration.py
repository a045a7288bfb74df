"""`pcrobot calibrate camera`."""

import math
import re
from pathlib import Path
from typing import TYPE_CHECKING

import typer

from config.errors import HardwareError, InputError
from pcrobot.options import Json, takes
from pcrobot.output import messages, show

if TYPE_CHECKING:
    from vision.chessboard import LensFit

FEWEST_VIEWS, MOST_PICTURES = 5, 200
WORST_ERROR = 0.002  # as a share of the picture's longer side
WORST_DOUBT = 0.02
LEAST_TILT_SPREAD = math.radians(10)


def camera(
    images: list[Path] = typer.Argument(
        metavar="IMAGE...",
        help="The robot's photographs of a chessboard, or one ROS or OpenCV calibration file.",
    ),
    board: str = takes("9x6", "Inner corners along each side of it.", default="9x6"),
    save: bool = typer.Option(True, "--save/--no-save", help="Keep the result for climbs."),
    as_json: Json = False,
) -> None:
    """Measure the lens from about ten photographs of a chessboard, tilted differently in each.

    Example: pcrobot calibrate camera board-*.jpg --board 9x6
    """
    from config.calibration import Calibration
    from config.calibration_store import CalibrationStore
    from drivers.cameras.files import SUFFIXES, read_lens

    facts: dict[str, float] = {}
    if len(images) == 1 and images[0].suffix.lower() in SUFFIXES:
        lens, source = read_lens(images[0]), f"Read {images[0]}."
    else:
        fit, used = _fit(images, _corners(board))
        lens, doubt_px = fit.calibration, fit.focal_doubt * fit.calibration.focal_px[0]
        facts = {"error_px": fit.error_px, "images_used": used, "focal_doubt_px": doubt_px}
        source = (
            f"Used {used} of {len(images)} pictures. The corners fit to {fit.error_px:.2f} px, "
            f"and the focal length to {doubt_px:.1f} px (one standard deviation)."
        )
    store = CalibrationStore.real()
    if save:
        store.add(Calibration(camera=lens))
    field_deg = math.degrees(2 * math.atan(max(lens.size_px) / 2 / lens.focal_px[0]))
    saved = {"field_of_view_deg": field_deg, "saved_to": str(store.path) if save else None}
    lines = [
        source,
        "Focal length   {:.1f} x {:.1f} px".format(*lens.focal_px),
        f"Field of view  {field_deg:.1f} degrees across the longer side",
        "Centre         {:.1f}, {:.1f} px".format(*lens.centre_px),
        "Distortion     " + " ".join(f"{k:.4f}" for k in lens.distortion),
    ]
    lines += [f"Saved to {store.path}. Run pcrobot setup to measure the mount by it."] * save
    show(as_json, lens.model_dump(exclude={"mount"}) | facts | saved, lines)


def _corners(board: str) -> tuple[int, int]:
    match = re.fullmatch(r"\s*([0-9]{1,2})\s*[x×]\s*([0-9]{1,2})\s*", board, re.IGNORECASE)
    if not match or min(int(match[1]), int(match[2])) < 3:
        raise InputError(
            f"--board is {board!r}; give the inner corners along each side, from 3 to 99, as in "
            "9x6 for a board of 10 by 7 squares."
        )
    return int(match[1]), int(match[2])


def _fit(paths: list[Path], board: tuple[int, int]) -> tuple["LensFit", int]:
    from drivers.cameras.files import read_picture
    from vision.chessboard import find_corners, fit_lens

    if len(paths) > MOST_PICTURES:
        raise InputError(
            f"{len(paths)} pictures are over the limit of {MOST_PICTURES}; give fewer."
        )
    views, size = [], None
    for path in paths:
        image = read_picture(path)
        height, width = image.shape[:2]
        size = size or (width, height)
        if size != (width, height):
            raise InputError(
                f"{path}: it is {width} x {height}, but {paths[0]} is {size[0]} x {size[1]}; "
                "take them all with one camera at one size."
            )
        if (corners := find_corners(image, board)) is None:
            messages.print(f"{path}: no {board[0]}x{board[1]} board found; left out.")
        else:
            views.append(corners)
    if size is None or len(views) < FEWEST_VIEWS:
        raise InputError(
            f"The board was found in {len(views)} of {len(paths)} pictures, and at least "
            f"{FEWEST_VIEWS} are needed. --board counts inner corners, not squares, and the whole "
            "board must be in view."
        )
    fit = fit_lens(views, board, size)
    if not fit.error_px <= WORST_ERROR * max(size):
        raise HardwareError(
            f"The corners fit only to {fit.error_px:.1f} px, so nothing was saved. Keep the board "
            "flat and the pictures sharp, and check --board."
        )
    if not (fit.focal_doubt <= WORST_DOUBT and fit.tilt_spread >= LEAST_TILT_SPREAD):
        raise HardwareError(
            "These pictures are too alike to fix the focal length, so nothing was saved. Add some "
            "with the board tilted by 20 to 40 degrees in different directions."
        )
    return fit, len(views)
