"""Whether the robot would hit itself, with the parts' names and without the compiled planner."""

import itertools

import numpy as np
from numpy.typing import ArrayLike

from config.robot import Robot
from planning.kinematics import Chain
from planning.outline import Outline


def collisions(robot: Robot, angles: ArrayLike) -> list[str]:
    """For each pose in (n, 4), two parts that overlap, or "" if none do."""
    outline = Outline.of(robot)
    parts = outline.parts
    every_pair = itertools.combinations(range(len(parts)), 2)
    pairs = [(a, b) for a, b in every_pair if not parts[a].may_overlap(parts[b])]
    corners = outline.corners(Chain.of(robot).frames(angles, 0, 0.0))[:, pairs]
    # Two rectangles are apart if their shadows are, along any one of their edges.
    edges = np.diff(corners[..., :3, :], axis=-2).reshape(*corners.shape[:2], 4, 2)
    shadows = np.einsum("nprcx,npex->nperc", corners, edges)
    overlap = (shadows.min(-1).max(-1) < shadows.max(-1).min(-1)).all(-1)
    names = [f"{parts[a].label} would hit {parts[b].label}" for a, b in pairs]
    return [names[row.argmax()] if row.any() else "" for row in overlap]
