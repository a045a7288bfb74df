"""In a long stride, a small correction to a test pull is a great turn of the joints."""

from dataclasses import replace

import numpy as np

from controller import proving
from planning.pull import Pulls


def test_no_pull_sends_the_battery_against_its_link(climb, monkeypatch):
    planned, path_of, lowest = Pulls.to_prove, proving._path, []

    def overdone(*arguments, **keywords):
        pull = planned(*arguments, **keywords)
        return replace(pull, rock=pull.rock - [20.0, 0, 0, 0])

    def noting(here, arches, *rest):
        lowest.append(arches[:, 0].min())
        return path_of(here, arches, *rest)

    monkeypatch.setattr(Pulls, "to_prove", overdone)
    monkeypatch.setattr(proving, "_path", noting)
    climb("free-climb")
    assert np.radians(-90) < min(lowest) < np.radians(-85)
