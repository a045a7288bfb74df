"""The store of compiled code. A stand-in compiler hands back real machine code, to save time."""

import subprocess
import sys

import numpy as np
import pytest

from planning.kernels import library

RUN = """
import os, sys, time, types
from pathlib import Path
import numpy as np
from planning.kernels import layout, library

folder, runs = Path(sys.argv[1]), int(sys.argv[2])
real = library._stored()

def object_code(machine):
    print("compiled")
    (folder / f"compiling-{os.getpid()}").touch()
    while len(list(folder.glob("compiling-*"))) < runs:
        time.sleep(0.005)
    return real

sys.modules["planning.kernels.build"] = types.SimpleNamespace(object_code=object_code)
library._HERE = folder / "installed"
os.environ["XDG_CACHE_HOME"] = os.environ["HOME"] = str(folder / "cache")
robot, pose = np.zeros((), layout.ROBOT), np.zeros(1, layout.POSE)
robot["sight"] = 0.25
library.call("survey", robot, np.zeros(0, layout.PIECE), pose)
assert pose["gap"].tolist() == [[0.25] * 3] and "numba" not in sys.modules
"""


@pytest.fixture
def compilations(tmp_path):
    """Use a fresh installation from `runs` processes at once; count those that compiled."""
    library._engine()
    (tmp_path / "installed").mkdir()
    (tmp_path / "installed/loops.py").write_text("first")

    def run(runs=1):
        arguments = [sys.executable, "-c", RUN, tmp_path, str(runs)]
        started = [subprocess.Popen(arguments, stdout=subprocess.PIPE) for _ in range(runs)]
        outputs = [one.communicate(timeout=120)[0] for one in started]
        assert [one.returncode for one in started] == [0] * runs
        return outputs.count(b"compiled\n")

    return run


def test_first_runs_at_once_leave_one_good_copy(compilations, tmp_path):
    assert compilations(3) == 3
    assert len(list((tmp_path / "installed/__pycache__").iterdir())) == 1
    assert compilations() == 0


def test_changed_source_is_compiled_again(compilations, tmp_path):
    compilations()
    (tmp_path / "installed/loops.py").write_text("second")
    assert compilations() == 1


@pytest.mark.parametrize(
    "damage", [lambda _: b"", lambda good: good[:5000], lambda good: good[:99] + b"?" + good[100:]]
)
def test_a_damaged_copy_is_replaced(compilations, tmp_path, damage):
    compilations()
    (stored,) = tmp_path.rglob("*.bin")
    good = stored.read_bytes()
    stored.write_bytes(damage(good))
    assert compilations() == 1
    assert stored.read_bytes() == good


def test_an_installation_that_cannot_be_written_uses_the_users_cache(compilations, tmp_path):
    (tmp_path / "installed/__pycache__").touch()  # unlike a permission, this stops root too
    assert (compilations(), compilations()) == (1, 0)
    assert len(list((tmp_path / "cache").rglob("*.bin"))) == 1


def test_with_nowhere_to_write_it_still_plans(compilations, tmp_path):
    (tmp_path / "installed/__pycache__").touch()
    (tmp_path / "cache").touch()
    assert (compilations(), compilations()) == (1, 1)


def test_an_array_of_the_wrong_type_never_reaches_the_machine_code():
    with pytest.raises(TypeError, match="descend"):
        library.call("descend", np.zeros(3), np.zeros(3))
