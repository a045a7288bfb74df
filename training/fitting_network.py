"""The fitting network, in two parts. Between them, each ray's features are laid along that ray."""

import torch
from network import along, layer
from torch import Tensor, nn

from vision.fitting import FEATURES, HINTS
from vision.window import ALONG, CROP_COLUMNS, CROP_ROWS, OUT, VIEWS


class Rays(nn.Module):
    """From a crop to features for each of its rows, in each of the places that a view may have."""

    def __init__(self) -> None:
        super().__init__()
        self.shapes = nn.Sequential(
            layer(8, 16, (4, 4), stride=2, padding=1),
            layer(16, 32, (3, 3), stride=(2, 1), padding=1),
            layer(32, 32, (3, 3), stride=(2, 1), padding=1),
        )
        self.placed = layer(32, 64, (CROP_COLUMNS // 8, 1))
        self.anywhere = nn.Sequential(nn.MaxPool2d((CROP_COLUMNS // 8, 1)), layer(32, 64, (1, 1)))
        self.context = nn.ModuleList(along(64, step) for step in (1, 2, 4, 8))
        self.features = nn.Conv2d(64, 2 * (VIEWS * FEATURES + HINTS), 1)

    def forward(self, crops: Tensor) -> Tensor:
        shapes = self.shapes(crops)
        rows = self.placed(shapes) + self.anywhere(shapes)
        for each in self.context:
            rows = rows + each(rows)
        return self.features(rows)


class Plane(nn.Module):
    """From the window's cells to scores along the pole, and out from it, two for each 5 mm.

    Those along it are for the foot, the top and anything standing; those out, for the width.
    """

    def __init__(self) -> None:
        super().__init__()
        self.crossings = nn.Sequential(nn.ReLU(), layer(FEATURES, 32, (2, 2), stride=2))
        self.context = nn.ModuleList(
            layer(32, 32, (3, 3), padding=step, dilation=step) for step in (1, 2, 4)
        )
        self.by_place = layer(32, 48, (len(OUT) // 2, 1))
        self.along = nn.ModuleList(along(48, step) for step in (1, 3, 9))
        self.by_height = nn.Sequential(nn.MaxPool2d((1, len(ALONG) // 2)), layer(32, 48, (1, 1)))
        self.out = nn.ModuleList(
            layer(48, 48, (3, 1), padding=(step, 0), dilation=(step, 1)) for step in (1, 3, 6)
        )
        self.ends, self.width = nn.Conv2d(48, 6, 1), nn.Conv2d(48, 2, 1)
        self.inside = nn.Conv2d(32, 1, 1)  # a hint for training, like the rays'
        nn.init.zeros_(self.inside.weight)

    def forward(self, cells: Tensor) -> tuple[Tensor, ...]:
        plane = self.crossings(cells)
        for each in self.context:
            plane = plane + each(plane)
        places, heights = self.by_place(plane), self.by_height(plane)
        for first, second in zip(self.along, self.out, strict=True):
            places, heights = places + first(places), heights + second(heights)
        scores = self.ends(places), self.width(heights)
        return (*scores, self.inside(plane)) if self.training else scores


class FittingNetwork(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.rays, self.plane = Rays(), Plane()

    def forward(self, crops: Tensor, rows: Tensor) -> tuple[Tensor, ...]:
        """`crops` is (scenes x views, planes, columns, rows), and `rows` (scenes, views, cells)."""
        scenes = len(rows)
        rays = self.rays(crops).permute(0, 2, 3, 1).reshape(scenes, VIEWS, CROP_ROWS, -1)
        own = [rays[:, n, :, n * FEATURES : (n + 1) * FEATURES] for n in range(VIEWS)]
        first = CROP_ROWS * torch.arange(scenes * VIEWS).reshape(scenes, VIEWS, 1)
        bags = (rows + first).mT.reshape(-1, VIEWS)
        cells = nn.functional.embedding_bag(bags, torch.stack(own, 1).flatten(0, 2), mode="sum")
        cells = cells.reshape(scenes, len(OUT), len(ALONG), FEATURES).permute(0, 3, 1, 2)
        ends, width, *inside = self.plane(cells)
        ends = ends.permute(0, 2, 3, 1).reshape(scenes, len(ALONG), 3)
        width = width.permute(0, 2, 3, 1).reshape(scenes, len(OUT))
        return ends, width, rays[..., -HINTS:], *inside
