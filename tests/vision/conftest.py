import pytest

from benchmarks.studio import Studio
from simulation.camera import finishes


@pytest.fixture
def studio(robot, monkeypatch):
    """Its poles are new. How often a sticker or a stain misleads is a matter for the benchmarks."""
    monkeypatch.setattr(finishes, "weathered", finishes.bare)
    return lambda obstacles=(), seed=0, pole=None, **errors: Studio(
        robot, obstacles, seed, pole, **errors
    )
