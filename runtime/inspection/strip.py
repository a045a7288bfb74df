"""The pole's face in one picture, and the strip that is drawn from it.

A face is an RGBA picture whose first row is the pole's foot. Its alpha says
how well each row was seen, and is 0 where it never was. Only Pillow is used,
as the web process must stay small.
"""

import io
import itertools
from collections.abc import Iterable
from typing import Any

from PIL import Image, ImageChops, ImageDraw, ImageFont

PX_PER_MM = 2
QUALITY_PER_HALVING = 24  # of the error in a row's place
SCALE_PX, NUMBER_PX = 96, 44  # the margins, left and right of the face
GAP, FITTING = "#d8d8d8", "#d06000"

Stretch = tuple[float, float]  # in millimetres


def merged(old: Image.Image, new: Image.Image) -> Image.Image:
    """A later flight takes over only where it is twice as sure, to spare seams."""
    box = 0, 0, old.width, max(old.height, new.height)
    old, new = old.crop(box), new.crop(box)
    gain = ImageChops.subtract(new.getchannel("A"), old.getchannel("A"))
    better = gain.point(lambda more: 255 * (more > QUALITY_PER_HALVING))
    return Image.composite(new, old, better)


def seen_in(face: Image.Image) -> list[Stretch]:
    alphas = face.getchannel("A").crop((0, 0, 1, face.height)).tobytes()
    stretches, first = [], 0
    for is_seen, rows in itertools.groupby(alphas, bool):
        end = first + len(list(rows))
        if is_seen:
            stretches.append((first / PX_PER_MM, end / PX_PER_MM))
        first = end
    return stretches


def extent(face: Image.Image, length_mm: float) -> Stretch:
    """The whole pole, but for a long stretch that is unseen at its top."""
    return 0, min(length_mm, face.height / PX_PER_MM // 1000 * 1000 + 1000)


def draw(face: Image.Image, fittings: Iterable[dict[str, Any]], shown: Stretch) -> Image.Image:
    """Upright, with a scale in metres, the fittings numbered and gaps hatched."""
    first, end = (round(mm * PX_PER_MM) for mm in shown)
    left, right = SCALE_PX, SCALE_PX + face.width
    strip = Image.new("RGB", (right + NUMBER_PX, end - first), "white")
    pen, font = ImageDraw.Draw(strip), ImageFont.load_default(24)

    pen.rectangle((left, 0, right - 1, strip.height), GAP)
    for y in range(0, strip.height + face.width, 16):
        pen.line((left, y, right - 1, y - face.width), "white", 2)
    part = face.crop((0, first, face.width, end))
    part = part.transpose(Image.Transpose.FLIP_TOP_BOTTOM)
    strip.paste(part, (left, 0), part.getchannel("A").point(lambda a: 255 * (a > 0)))

    for mm in range(round(shown[0] / 10) * 10, int(shown[1]) + 1, 10):
        y = end - mm * PX_PER_MM
        length = 8 + 8 * (mm % 50 == 0) + 8 * (mm % 100 == 0)
        pen.line((left - length, y, left - 2, y), "black", 2)
        if mm % 100 == 0:
            place = left - 28, min(max(y, 12), strip.height - 12)
            pen.text(place, f"{mm / 1e3:.1f}m", "black", font, "rm")
    for number, found in enumerate(fittings, 1):
        foot = end - found["bottom_mm"] * PX_PER_MM + 2
        top = foot - (found.get("height_mm") or 0) * PX_PER_MM - 4
        pen.rectangle((left - 1, top, right + 6, foot), outline=FITTING, width=3)
        pen.text((right + 12, (top + foot) / 2), str(number), FITTING, font, "lm")
    return strip


def encoded(picture: Image.Image, kind: str = "PNG", **options: int) -> bytes:
    file = io.BytesIO()
    picture.save(file, kind, **options)
    return file.getvalue()
