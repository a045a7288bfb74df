"""Train the row network on drawn strips, and write it where the robot reads it.

python training/train_rows.py STRIPS.npz --steps 9000 [--state FILE]
"""

import cv2
import numpy as np
import torch
from learning import export, learn, read_options, take_up
from network import RowNetwork, by_row
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor

from vision.expected import THINNEST_PX
from vision.lens import ROWS, Image
from vision.rows import NETWORK, Surface
from vision.strip import STRIP_COLUMNS, STRIP_ROWS, as_input

BATCH, CHECKED = 24, 200  # the last scenes are not learnt from
EDGE_ROWS, EDGE_WEIGHT = 13, 3.0  # rows near a change of surface count for this much more
Scenes = dict[str, NDArray]


def varied(strip: Image, rng: Generator) -> Image:
    """Mirrored and recoloured, so that nothing can be learnt from a colour."""
    mix = np.eye(3)[rng.permutation(3)] if rng.random() < 0.4 else np.eye(3)
    grey = rng.uniform(-0.4, 0.9) * (rng.random() < 0.5)
    mix = ((1 - grey) * mix + grey / 3) * rng.uniform(0.75, 1.2, (3, 1))
    strip = cv2.transform(cv2.flip(strip, 1) if rng.random() < 0.5 else strip, mix)
    curve = 255 * np.linspace(0, 1, 256) ** np.exp(rng.normal(0, 0.3))
    return cv2.LUT(strip, curve.astype(np.uint8))


def example(
    strip: Image, half_width: NDArray, truth: NDArray, rng: Generator | None
) -> tuple[NDArray, ...]:
    """The input, the true surfaces and each row's weight. With `rng`, it is varied and spoilt."""
    unmasked = np.ones(ROWS, bool)
    if rng:
        strip, fate = varied(strip, rng), rng.random()
        if fate < 0.01:  # a covered or failed camera
            noise = rng.normal(rng.uniform(0, 255), rng.exponential(15), strip.shape)
            strip = noise.clip(0, 255).astype(np.uint8)
            truth = np.full_like(truth, Surface.NOTHING)
        elif fate < 0.12:  # the robot's own body
            start = rng.integers(ROWS - 120) * (rng.random() < 0.4)
            unmasked[start : start + rng.integers(10, ROWS - 100)] = False
        unmasked[: rng.integers(14)] = unmasked[ROWS - rng.integers(14) :] = False
    changes = np.convolve(np.diff(truth, prepend=truth[0]) != 0, np.ones(EDGE_ROWS), "same")
    too_far = (half_width < 0.7 * THINNEST_PX) & (truth == Surface.POLE)
    weights = unmasked * np.where(too_far, 0.2, 1 + EDGE_WEIGHT * (changes > 0))
    return as_input(strip, half_width, unmasked), truth.astype(int), weights.astype(np.float32)


def batch_of(scenes: Scenes, chosen: NDArray, rng: Generator | None) -> list[Tensor]:
    names = "strips", "half_widths", "truths"
    examples = (example(*(scenes[name][n] for name in names), rng) for n in chosen)
    planes, *rest = (torch.from_numpy(np.stack(each)) for each in zip(*examples, strict=True))
    return [planes.contiguous(memory_format=torch.channels_last), *rest]


def loss_of(network: RowNetwork, batch: list[Tensor]) -> Tensor:
    """To tell a solid from the pole counts twice, beside which of its faces is seen."""
    planes, truths, weights = batch
    logs = by_row(network(planes)).log_softmax(dim=1)
    exact = logs.gather(1, truths[:, None])[:, 0]
    is_solid = (truths == Surface.UNDERSIDE) | (truths == Surface.FACE)
    either = torch.where(is_solid, logs[:, Surface.UNDERSIDE : Surface.NOTHING].logsumexp(1), exact)
    return -((exact + 2 * either) * weights).mean()


@torch.no_grad()
def check(network: RowNetwork, batch: list[Tensor]) -> str:
    network.eval()
    judged, truths = by_row(network(batch[0])).argmax(dim=1), batch[1]
    solid = (truths == Surface.UNDERSIDE) | (truths == Surface.FACE)
    passed, pole = judged == Surface.POLE, (truths == Surface.POLE) & (batch[2] == 1)
    return (
        f"loss {loss_of(network, batch):.3f}, "
        f"obstacle taken for pole {passed[solid].float().mean():.2%}, "
        f"pole not seen {1 - passed[pole].float().mean():.2%}"
    )


def main() -> None:
    options, scenes = read_options(__doc__)
    scenes = {name: each.reshape(-1, *each.shape[2:]) for name, each in scenes.items()}
    rng, network = np.random.default_rng(options.steps), RowNetwork()
    learnt = len(scenes["strips"]) - CHECKED
    unseen = batch_of(scenes, learnt + np.arange(CHECKED), None)
    if not options.afresh:
        take_up(network, [NETWORK], unseen[0])

    def next_loss() -> Tensor:
        return loss_of(network, batch_of(scenes, rng.integers(learnt, size=BATCH), rng))

    learn(network, next_loss, lambda: check(network, unseen), options)
    export(network, (1, 4, STRIP_COLUMNS, STRIP_ROWS), NETWORK)


if __name__ == "__main__":
    main()
