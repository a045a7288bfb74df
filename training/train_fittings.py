"""Train the fitting network on drawn windows, and write it where the robot reads it.

python training/train_fittings.py WINDOWS.npz [--steps 2500] [--state FILE]
"""

import math

import cv2
import numpy as np
import torch
from fitting_network import FittingNetwork
from learning import export, learn, read_options, take_up
from numpy.random import Generator
from numpy.typing import NDArray
from torch import Tensor
from torch.nn.functional import binary_cross_entropy_with_logits, cross_entropy

from vision.fitting import FEATURES, NETWORKS
from vision.lens import Viewpoint
from vision.window import (
    ALONG,
    CELL_M,
    CROP_COLUMNS,
    CROP_ROWS,
    OUT,
    VIEWS,
    Band,
    as_planes,
    crop_bearings,
    rows_of_cells,
)

BATCH, CHECKED = 32, 512  # the last scenes are not learnt from
Windows = dict[str, NDArray]


def example(windows: Windows, index: int, rng: Generator) -> tuple[NDArray, ...]:
    """A scene, recoloured, partly out of the frame, and with errors in its poses."""
    mix = np.eye(3)[rng.permutation(3)] * rng.uniform(0.85, 1.1, 3)
    mix += (1 / 3 - mix) * rng.uniform(-0.3, 0.7)
    mirrored, rough = rng.random() < 0.5, rng.choice([0.4, 1, 1, 2])
    askew, slid = rng.normal(0, (math.radians(0.45), 0.002))
    planes, rows, shown_rows = [], [], []
    for n, (x, y) in enumerate(windows["places"][index]):
        view, picture = Viewpoint(x, y, 0.0), windows["pictures"][index, n]
        bearings = crop_bearings(view)
        lowest = view.bearing_to(rng.uniform(-0.07 if x > -0.1 else -0.3, 0.006), 0.0)
        shown = bearings > lowest
        shown[CROP_ROWS - rng.integers(30) * (rng.random() < 0.05) :] = False
        picture = cv2.transform(cv2.flip(picture, 1) if mirrored else picture, mix)
        half_width = windows["half_widths"][index, n]
        planes.append(as_planes(Band(view, bearings, picture, half_width, shown)))
        errors = rough * rng.normal(0, (0.001, 0.001, math.radians(0.15))) + (slid, 0, askew)
        believed = Viewpoint(x + errors[0], y + errors[1], 0.0)
        rows.append(rows_of_cells(believed, bearings + errors[2]).ravel())
        shown_rows.append(shown)
    # The foot is placed by the steepest view, as no picture can show an error that all share.
    shift = believed.pole_at(view.bearing_to(0.0, 0.0) + errors[2])
    size = windows["sizes"][index] + (shift, shift, 0)
    return np.stack(planes), np.stack(rows), np.stack(shown_rows), windows["covered"][index], size


def batch_of(windows: Windows, chosen: NDArray, rng: Generator) -> list[Tensor]:
    columns = zip(*(example(windows, index, rng) for index in chosen), strict=True)
    planes, *rest = (torch.from_numpy(np.stack(each)) for each in columns)
    return [planes.flatten(0, 1).contiguous(memory_format=torch.channels_last), *rest]


def near(places: Tensor, grid: NDArray) -> Tensor:
    """Chances over `grid` that peak at each place. Its last cell stands for all beyond it."""
    gaps = places.clamp(grid[0], grid[-1])[:, None] - torch.tensor(grid)
    return torch.softmax(-((gaps / (0.6 * CELL_M)) ** 2) / 2, dim=1).float()


def loss_of(network: FittingNetwork, batch: list[Tensor]) -> Tensor:
    planes, rows, shown, covered, sizes = batch
    ends, width, hints, inside = network(planes, rows)
    stands = ~sizes[:, 0].isnan()
    foot, top, out = sizes[stands].T
    loss = 2 * binary_cross_entropy_with_logits(ends[..., 2].amax(dim=1), stands.float())
    loss += cross_entropy(ends[stands, :, 0], near(foot, ALONG))
    loss += cross_entropy(ends[stands, :, 1], near(top, ALONG))
    loss += 1.3 * cross_entropy(width[stands], near(out, OUT))

    along, up = (torch.tensor(grid.reshape(-1, 2).mean(axis=1)) for grid in (ALONG, OUT))
    foot, top, out = sizes.nan_to_num(-1).T[..., None, None]
    edges = (along - foot, top - along, out - up[:, None])
    box = math.prod((gap / (2 * CELL_M) + 0.5).clamp(0, 1) for gap in edges)
    loss += 5 * binary_cross_entropy_with_logits(inside[:, 0], box.float())
    loss += 3 * binary_cross_entropy_with_logits(hints[..., 0], covered.float(), shown.float())
    seen, grid = covered.any(dim=2), np.arange(CROP_ROWS) * CELL_M / 2
    first = covered[seen].byte().argmax(dim=1)
    last = CROP_ROWS - 1 - covered[seen].flip(1).byte().argmax(dim=1)
    for plane, row in ((1, first), (2, last)):
        loss += 0.4 * cross_entropy(hints[seen][..., plane], near(row * CELL_M / 2, grid))
    return loss


@torch.no_grad()
def check(network: FittingNetwork, batch: list[Tensor]) -> str:
    planes, rows, _, _, sizes = batch
    ends, width, _ = network.eval()(planes, rows)
    found = [ALONG[ends[..., 0].argmax(1)], ALONG[ends[..., 1].argmax(1)], OUT[width.argmax(1)]]
    errors = abs(np.column_stack(found) - np.minimum(sizes.numpy(), (1, ALONG[-1], OUT[-1])))
    stands, flat = ~np.isnan(errors[:, 0]), ends[..., 2].amax(dim=1).numpy() < 0
    within = errors[stands] < (0.005, 0.008, 0.008)
    return (
        f"measured {within.all(axis=1).mean():.0%} {within.mean(axis=0).round(2)}, "
        f"fittings taken for flat {flat[stands].mean():.1%}, flat found {flat[~stands].mean():.0%}"
    )


def main() -> None:
    options, windows = read_options(__doc__)
    rng, network = np.random.default_rng(options.steps), FittingNetwork()
    learnt = len(windows["sizes"]) - CHECKED
    unseen = batch_of(windows, learnt + np.arange(CHECKED), rng)
    if not options.afresh:
        take_up(network, NETWORKS, *unseen[:2])

    def next_loss() -> Tensor:
        return loss_of(network, batch_of(windows, rng.integers(learnt, size=BATCH), rng))

    learn(network, next_loss, lambda: check(network, unseen), options)
    export(network.rays, (VIEWS, 8, CROP_COLUMNS, CROP_ROWS), NETWORKS[0])
    export(network.plane, (1, FEATURES, len(OUT), len(ALONG)), NETWORKS[1], ["ends", "width"])


if __name__ == "__main__":
    main()
