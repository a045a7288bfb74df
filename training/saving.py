"""The command line of the two programs that draw scenes."""

import argparse
from collections.abc import Callable

import cv2
import numpy as np
from numpy.random import Generator
from numpy.typing import NDArray


def save_scenes(draw: Callable[[Generator], dict[str, NDArray]], description: str) -> None:
    parser = argparse.ArgumentParser(description=description.splitlines()[0])
    parser.add_argument("file")
    parser.add_argument("--scenes", type=int, default=20000)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    cv2.setNumThreads(1)
    rng, columns = np.random.default_rng([options.seed, *b"training"]), {}
    for number in range(options.scenes):
        for name, value in draw(rng).items():
            if name not in columns:
                columns[name] = np.empty((options.scenes, *value.shape), value.dtype)
            columns[name][number] = value
    np.savez(options.file, **columns)
