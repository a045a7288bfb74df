"""The store of compiled code. A stand-in compiler hands back real machine code, to save time."""

import subprocess
import sys

import numpy as np
import pytest

from native import work
from native.kernel import fingerprint, kernel
from planning.kernels import library

RUN = """
import os, sys, time, types
from pathlib import Path
import numpy as np
from native import library
from planning.kernels import layout
from planning.kernels.library import _entry, call

folder, runs = Path(sys.argv[1]), int(sys.argv[2])
name = library._name(*_entry("survey"))
real = library._stored(name)

def object_code(*_):
    print("compiled")
    (folder / f"compiling-{os.getpid()}").touch()
    while len(list(folder.glob("compiling-*"))) < runs:
        time.sleep(0.005)
    return real

sys.modules["native.build"] = types.SimpleNamespace(object_code=object_code)
library._HERE, library._name = folder / "installed", lambda *_: name
os.environ["XDG_CACHE_HOME"] = os.environ["HOME"] = str(folder / "cache")
robot, pose = np.zeros((), layout.ROBOT), np.zeros(1, layout.POSE)
robot["sight"] = 0.25
call("survey", robot, np.zeros(0, layout.PIECE), pose)
assert pose["gap"].tolist() == [[0.25] * 3] and "numba" not in sys.modules
"""


@pytest.fixture
def compilations(tmp_path):
    """Use a fresh installation from `runs` processes at once; count those that compiled."""
    library.bound("survey", *(np.zeros(1, dtype) for dtype, _ in library._entry("survey")[1]))
    (tmp_path / "installed").mkdir()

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


@pytest.mark.parametrize("change", [("x + 1", "x + 2"), ("= 3", "= 4"), ("= 5", "= 6"), ("7", "8")])
def test_a_change_to_any_kernel_or_constant_that_is_used_is_compiled_again(change):
    source = (
        "LIMIT = 3\nTABLE = np.array([7])\nclass Tuning: GAIN = 5; UNUSED = 0\n"
        "@kernel\ndef inner(x): return (x + 1) * Tuning.GAIN\n"
        "@kernel\ndef outer(x): return min(inner(x), LIMIT, TABLE[0])"
    )

    def key(text):
        exec(text, names := {"kernel": kernel, "np": np})
        return fingerprint(names["outer"])

    assert key(source) == key(source.replace("UNUSED = 0", "UNUSED = 1"))
    assert key(source) != key(source.replace(*change))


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


def test_a_remembered_result_is_paid_for_once_by_each_computer():
    inner = work.remembered(lambda: work.count(1.0))
    outer = work.remembered(lambda: (inner(), inner(), work.count(2.0)))
    for _ in range(2):
        paid = set()
        assert [work.billed(job)[1].total_s(paid) for job in (outer, inner, outer)] == [3, 0, 0]
