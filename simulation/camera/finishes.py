"""What poles and fittings look like: grain, spangle, rust, stains and stickers."""

from dataclasses import dataclass

import cv2
import numpy as np
from numpy.random import Generator

from simulation.camera import textures
from simulation.camera.textures import Picture, Shades, any_colour, blend, mottle

AROUND = 128  # columns of a skin. Its rows run along a part, and both are millimetres
MATERIALS = "wood", "steel", "galvanised", "iron", "aluminium", "pvc", "painted"
RUST, DIRT = (45, 75, 130), (50, 60, 68)
STICKERS_PER_M, STAINS_PER_M = 0.5, 1.0


@dataclass(frozen=True, eq=False)
class Finish:
    skin: Picture
    metal: float  # the share of its colour that is a reflection
    gloss: float


def bare(rng: Generator, material: str, length: int = 256) -> Finish:
    """Steel is as often galvanised as not. An unknown material is painted."""
    shape = length, AROUND
    if material == "steel" and rng.random() < 0.5:
        material = "galvanised"
    shade = 1 + 0.025 * mottle(rng, 60, 25, shape)
    metal, gloss, rust = 0.0, rng.uniform(0.3, 0.9), 0.0
    match material:
        case "wood":
            tint = rng.uniform(0.5, 0.8), rng.uniform(0.78, 0.9), 1
            colour, gloss = rng.uniform(120, 225) * np.array(tint), gloss / 4
            shade += _grain(rng, shape)
        case "galvanised":
            colour = rng.uniform(150, 200) * np.array([1.04, 1.02, 1])
            metal, rust = rng.uniform(0.3, 0.7), 0.3
            shade += rng.uniform(0.03, 0.08) * _spangle(rng, shape)
        case "steel" | "iron":
            grey = rng.uniform(90, 180) if material == "steel" else rng.uniform(55, 110)
            colour, metal, rust = np.full(3, grey), rng.uniform(0.3, 0.8), 1.0
            shade += 0.04 * mottle(rng, 120, 1.5, shape)
        case "aluminium":
            colour, metal = np.full(3, rng.uniform(185, 230)), rng.uniform(0.6, 0.9)
            shade += 0.02 * mottle(rng, 300, 1.5, shape)
        case "pvc":
            plastics = (228, 230, 230), (150, 148, 145), (45, 45, 45), (50, 110, 215)
            colour = rng.choice(plastics, p=(0.45, 0.35, 0.1, 0.1))
        case _:
            colour = any_colour(rng)
    skin = shade * colour.astype(np.float32)
    if rust:
        patches = mottle(rng, 30, 15, shape) + 0.5 * mottle(rng, 3, 3, shape)
        skin = blend(skin, RUST, rust * (patches - rng.uniform(1, 3.5)))
    return Finish(textures.as_picture(skin), metal, gloss)


def weathered(rng: Generator, material: str, length: int) -> Finish:
    """With the chips, knots, stains and stickers of a pole that has been in use."""
    finish = bare(rng, material, length)
    skin = finish.skin
    chip = (skin[0, 0] * rng.uniform(0.35, 0.75)).tolist()
    for _ in range(int(length * rng.choice([0.003, 0.02, 0.1]))):
        centre = int(rng.integers(AROUND)), int(rng.integers(length))
        size = rng.integers(1, (3, 6)).tolist()
        cv2.ellipse(skin, centre, size, 0, 0, 360, chip, -1, cv2.LINE_AA)
    for decorate, rate in ((_stain, STAINS_PER_M), (_sticker, STICKERS_PER_M)):
        for low in rng.integers(length - 100, size=rng.poisson(rate * length / 1e3)):
            patch = skin[low : low + rng.integers(15, 100)]
            patch[:] = textures.as_picture(decorate(rng, patch))
    return finish


def tape(rng: Generator) -> Finish:
    """Plain, with hazard stripes, or printed."""
    skin = textures.paint(rng)[:, :AROUND]
    stripes = np.indices((*skin.shape[:2], 1)).sum(axis=0) % 32 < 16
    kinds = skin, blend(skin, (30, 30, 30), stripes), _sticker(rng, skin)
    return Finish(textures.as_picture(kinds[rng.integers(3)]), 0, rng.uniform(0, 0.8))


def papered(picture: Picture) -> Finish:
    return Finish(picture[:, :AROUND], 0.0, 0.0)


def _grain(rng: Generator, shape: tuple[int, int]) -> Shades:
    across = np.arange(AROUND, dtype=np.float32)[:, None] * rng.uniform(0.8, 2)
    rings = np.sin(across + 4 * mottle(rng, 200, 25, shape))
    return rng.uniform(0.03, 0.12) * rings + 0.04 * mottle(rng, 25, 1.5, shape)


def _spangle(rng: Generator, shape: tuple[int, int]) -> Shades:
    """Crystals of zinc, each of one shade."""
    seeds = (rng.random(shape, np.float32) > rng.uniform(0.01, 0.05)).astype(np.uint8)
    _, crystals = cv2.distanceTransformWithLabels(seeds, cv2.DIST_L2, 3)
    shades = rng.standard_normal(int(crystals.max()) + 1, np.float32)
    return shades[np.asarray(crystals, int), None]


def _stain(rng: Generator, patch: Picture) -> Shades:
    blot = mottle(rng, rng.uniform(8, 40), 9, patch.shape) - 2
    blot += 2.2 * np.hanning(len(patch))[:, None, None]
    cover = np.clip(blot * rng.uniform(0.5, 4), 0, rng.uniform(0.3, 0.9))
    return blend(patch, rng.choice([RUST, DIRT]), cover)


def _sticker(rng: Generator, patch: Picture) -> Shades:
    down, across = np.indices((*patch.shape[:2], 1))[:2]
    aside = abs((across - rng.uniform(-20, 20) + AROUND / 2) % AROUND - AROUND / 2)
    words = (down % 7 > 3) & (mottle(rng, 4, 2, patch.shape) > -0.3)
    paper = any_colour(rng) if rng.random() < 0.5 else (235, 235, 235)
    return blend(patch, blend(paper, (40, 40, 40), words), rng.uniform(8, 30) - aside)
