"""The row network. It uses only layers that OpenCV's own runtime has had since version 4."""

import torch
from torch import Tensor, nn

from vision.rows import Surface
from vision.strip import STRIP_COLUMNS


def layer(ins: int, outs: int, kernel: tuple[int, int], **options: object) -> nn.Module:
    conv = nn.Conv2d(ins, outs, kernel, bias=False, **options)
    return nn.Sequential(conv, nn.BatchNorm2d(outs), nn.ReLU(inplace=True))


def along(channels: int, step: int) -> nn.Module:
    """Compares each row with those `step` above and below it."""
    return layer(channels, channels, (1, 3), padding=(0, step), dilation=(1, step))


class RowNetwork(nn.Module):
    """From a strip (4, columns, rows) to scores (2 x surfaces, 1, rows).

    A coarse path, which sees the whole pole, says what is there. A fine one says in which row.
    """

    def __init__(self) -> None:
        super().__init__()
        self.edges = layer(4, 16, (4, 3), stride=(2, 1), padding=1)
        self.shapes = nn.Sequential(
            layer(16, 32, (4, 4), stride=2, padding=1),
            layer(32, 32, (3, 3), padding=1),
            layer(32, 48, (3, 4), stride=2, padding=1),
            layer(48, 96, (STRIP_COLUMNS // 8, 1)),
        )
        self.context = nn.ModuleList(along(96, step) for step in (1, 2, 4, 8, 16, 1))
        self.widen = nn.Sequential(layer(96, 48, (1, 1)), nn.Upsample(scale_factor=(1.0, 4.0)))
        self.detail = layer(16, 48, (STRIP_COLUMNS // 2, 1))
        self.join = nn.ModuleList(along(48, step) for step in (1, 2, 4, 1))
        self.scores = nn.Conv2d(48, 2 * len(Surface), (1, 3), padding=(0, 1))

    def forward(self, strip: Tensor) -> Tensor:
        edges = self.edges(strip)
        coarse = self.shapes(edges)
        for each in self.context:
            coarse = coarse + each(coarse)
        fine = self.widen(coarse) + self.detail(edges)
        for each in self.join:
            fine = fine + each(fine)
        return self.scores(fine)


def by_row(scores: Tensor) -> Tensor:
    """The scores as (batch, surfaces, rows of the picture)."""
    return torch.transpose(scores[:, :, 0].mT.reshape(len(scores), -1, len(Surface)), 1, 2)
