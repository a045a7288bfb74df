"""Join the best view of each height into one picture of the pole's face."""

import math
from collections.abc import Sequence

import cv2
import numpy as np

from config.scenario import Pole
from planning.motion import Array
from planning.problem import Obstacle
from runtime.inspection.strip import PX_PER_MM, QUALITY_PER_HALVING
from runtime.inspection.views import View
from vision.lens import Image

PX_PER_M = 1e3 * PX_PER_MM
AIMS = np.linspace(-2, 2, 21)  # that are tried, in standard deviations
AIM_PRIOR = 0.04  # the gain in correlation that an aim of one deviation must bring
SURER = 0.8  # a view is aligned only with those that have this share of its error
LEVELLING_M = 0.1  # over which a step in exposure is spread


def stitch(views: Sequence[View], pole: Pole, obstacles: Sequence[Obstacle]) -> Image:
    """The face in the form that `strip` describes, with blue first."""
    heights = np.arange(0.5, max(view.high for view in views) * PX_PER_M) / PX_PER_M
    width = max(pole.size_at(end)[0] for end in (0, pole.length_mm)) * PX_PER_MM
    across = (np.arange(0.5, width) - width / 2) / PX_PER_M
    errors, sources = np.full(len(heights), math.inf), np.full(len(heights), -1)
    for number, view in enumerate(views):
        own = view.error_at(heights, obstacles)
        sources[own < errors] = number
        errors = np.minimum(errors, own)

    face = np.zeros((len(heights), len(across), 3), np.uint8)
    used = [(views[number], number) for number in np.unique(sources[sources >= 0])]
    for view, number in used:
        rows = sources == number
        (face[rows],) = view.unrolled(heights[rows], across, [0.0])
    middle = slice(len(across) // 6, -len(across) // 6, 4)
    detail = _detail(face[:, middle])
    for view, number in used:
        span, rows = (heights > view.low) & (heights < view.high), sources == number
        own = view.error_at(heights[span], obstacles)
        surer = np.isfinite(own) & (errors[span] < SURER * own)
        tries = view.unrolled(heights[span], across[middle], AIMS * view.aim_sigma)
        fits = [_correlation(_detail(each)[surer], detail[span][surer]) for each in tries]
        aim = AIMS[np.argmax(fits - AIM_PRIOR * AIMS**2)] * view.aim_sigma
        (face[rows],) = view.unrolled(heights[rows], across, [aim])

    quality = np.clip(-QUALITY_PER_HALVING * np.log2(errors), 1, 255) * (sources >= 0)
    alpha = np.repeat(quality.astype(np.uint8)[:, None], len(across), axis=1)
    return np.dstack([_levelled(face, sources), alpha])


def _detail(face: Image) -> Array:
    """Without the noise, or the light's slow changes."""
    shades = np.log(face + np.float32(10))
    return np.subtract(*(cv2.GaussianBlur(shades, (0, 0), px) for px in (3, 10)))


def _correlation(one: Array, other: Array) -> float:
    """Near zero for a plain face, or a short one."""
    noise = 1e-4 * one.size + 0.1
    return float(np.vdot(one, other) / (np.linalg.norm(one) * np.linalg.norm(other) + noise))


def _levelled(face: Image, sources: Array) -> Image:
    """A change of exposure from one view to the next would pass for a stain."""
    shades = np.log(np.median(face, axis=1).mean(axis=1) + 1)
    seams = (np.diff(sources) != 0) & (sources[1:] >= 0) & (sources[:-1] >= 0)
    steps = np.cumsum(np.append(0, np.diff(shades) * seams))[:, None]
    gains = np.exp(cv2.GaussianBlur(steps, (1, 0), 0, sigmaY=LEVELLING_M * PX_PER_M) - steps)
    return np.clip(face * gains[..., None].astype(np.float32), 0, 255).astype(np.uint8)
