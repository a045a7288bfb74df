"""Train the row network on drawn strips, and write it where the robot reads it.

python training/train_rows.py STRIPS.npz... --check OTHER.npz [--epochs 7] [--start OLD.onnx]
"""

import argparse
import copy
import time

import cv2
import numpy as np
import torch
from network import RowNetwork, by_row, take_up
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from vision.expected import THINNEST_PX
from vision.lens import ROWS, Image
from vision.rows import NETWORK, Surface
from vision.strip import STRIP_COLUMNS, STRIP_ROWS, as_input

BATCH, PEAK_RATE = 16, 3e-3
EDGE_ROWS, EDGE_WEIGHT = 9, 3.0  # rows near a change of surface count for this much more
Strips = list[tuple[Image, NDArray[np.float32], NDArray[np.uint8]]]


def read(paths: list[str]) -> Strips:
    files = map(np.load, paths)
    columns = ([file[name] for name in ("strips", "half_widths", "truths")] for file in files)
    return [frame for each in columns for frame in zip(*each, strict=True)]


def varied(strip: Image, rng: Generator) -> Image:
    """Mirrored, recoloured and sometimes glinting, so that nothing can be learnt from a colour."""
    mix = np.eye(3)[rng.permutation(3)] if rng.random() < 0.4 else np.eye(3)
    grey = rng.uniform(-0.4, 0.9) * (rng.random() < 0.5)
    mix = ((1 - grey) * mix + grey / 3) * rng.uniform(0.75, 1.2, (3, 1))
    strip = cv2.transform(cv2.flip(strip, 1) if rng.random() < 0.5 else strip, mix)
    if rng.random() < 0.25:
        down = (np.arange(STRIP_ROWS) - rng.uniform(0, STRIP_ROWS)) / rng.uniform(8, 120)
        across = (np.arange(STRIP_COLUMNS) - rng.normal(24, 4)) / rng.choice([1.5, 3, 6, 40])
        glint = np.outer(rng.uniform(20, 160) * np.exp(-(down**2)), np.exp(-(across**2)))
        strip = cv2.add(strip, cv2.merge([glint.astype(np.uint8)] * 3))
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.3))
    return cv2.LUT(strip, curve.astype(np.uint8))


def batch_of(frames: Strips, rng: Generator | None) -> tuple[Tensor, Tensor, Tensor]:
    """Inputs, true surfaces and each row's weight. With `rng`, frames are varied and spoilt."""
    inputs, truths, weights = [], [], []
    for strip, half_width, truth in frames:
        unmasked = np.ones(ROWS, bool)
        if rng:
            strip, fate = varied(strip, rng), rng.random()
            if fate < 0.015:  # a covered or failed camera
                noise = rng.normal(rng.uniform(0, 255), rng.exponential(15), strip.shape)
                strip = noise.clip(0, 255).astype(np.uint8)
                truth = np.full_like(truth, Surface.NOTHING)
            elif fate < 0.2:  # the robot's own body
                start = rng.integers(ROWS - 120) * (rng.random() < 0.4)
                unmasked[start : start + rng.integers(10, ROWS - 100)] = False
            unmasked[: rng.integers(14)] = unmasked[ROWS - rng.integers(14) :] = False
        changes = np.convolve(np.diff(truth, prepend=truth[0]) != 0, np.ones(EDGE_ROWS), "same")
        too_far = (half_width < 0.7 * THINNEST_PX) & (truth == Surface.POLE)
        inputs.append(as_input(strip, half_width, unmasked))
        truths.append(truth)
        weights.append(unmasked * np.where(too_far, 0.2, 1 + EDGE_WEIGHT * (changes > 0)))
    planes = torch.from_numpy(np.stack(inputs)).contiguous(memory_format=torch.channels_last)
    return (
        planes,
        torch.from_numpy(np.stack(truths)).long(),
        torch.tensor(np.stack(weights)).float(),
    )


def check(network: RowNetwork, frames: Strips) -> str:
    """How often rows near enough to be judged, and not at a change of surface, are misjudged."""
    counts = np.zeros((len(Surface),) * 2)
    with torch.no_grad():
        for start in range(0, len(frames), BATCH):
            some = frames[start : start + BATCH]
            planes, truths, weights = batch_of(some, None)
            judged = by_row(network.eval()(planes)).argmax(dim=1).numpy()
            near = np.stack([width > THINNEST_PX for _, width, _ in some]) & (weights == 1).numpy()
            np.add.at(counts, (truths.numpy()[near], judged[near]), 1)
    solid = counts[[Surface.UNDERSIDE, Surface.FACE]]
    return (
        f"obstacle taken for pole {solid[:, Surface.POLE].sum() / solid.sum():.2%}, "
        f"pole not seen {1 - counts[0, 0] / counts[0].sum():.2%}, "
        f"any mistake {1 - counts.trace() / counts.sum():.2%}"
    )


def export(network: RowNetwork, path: str) -> None:
    example = torch.zeros(1, 4, STRIP_COLUMNS, STRIP_ROWS)
    plain = copy.deepcopy(network).eval().to(memory_format=torch.contiguous_format)
    torch.onnx.export(plain, (example,), path, opset_version=13, dynamo=False)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("strips", nargs="+")
    parser.add_argument("--check", required=True, help="strips that are not learnt from")
    parser.add_argument("--epochs", type=int, default=7)
    parser.add_argument("--start", help="a saved network to go on from, at half the rate")
    parser.add_argument("--out", default=str(NETWORK))
    options = parser.parse_args()
    torch.manual_seed(0)
    frames, unseen, rng = read(options.strips), read([options.check]), np.random.default_rng(0)
    network = RowNetwork().to(memory_format=torch.channels_last)
    if options.start:
        take_up(network, options.start, batch_of(frames[:: len(frames) // 200 + 1], rng)[0])
        print(f"at the start: {check(network, unseen)}", flush=True)
    batches, rate = len(frames) // BATCH, PEAK_RATE / (2 if options.start else 1)
    optimiser = torch.optim.AdamW(network.parameters(), weight_decay=0.02, fused=True)
    schedule = torch.optim.lr_scheduler.OneCycleLR(
        optimiser, rate, total_steps=options.epochs * batches, pct_start=0.08
    )
    for epoch in range(options.epochs):
        started = time.monotonic()
        network.train()
        for chosen in rng.permutation(len(frames))[: batches * BATCH].reshape(-1, BATCH):
            planes, truths, weights = batch_of([frames[index] for index in chosen], rng)
            losses = torch.nn.functional.cross_entropy(
                by_row(network(planes)), truths, reduction="none"
            )
            optimiser.zero_grad()
            (losses * weights).mean().backward()
            optimiser.step()
            schedule.step()
        spent = time.monotonic() - started
        print(f"epoch {epoch + 1}, {spent:.0f} s: {check(network, unseen)}", flush=True)
        export(network, options.out)


if __name__ == "__main__":
    main()
