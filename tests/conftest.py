import json
import os
import shutil
import subprocess
import sys

import pytest

from config.robot import load_robot


def pytest_xdist_auto_num_workers():
    """One more than the cores, as the tests that run in real time spend much of it asleep."""
    return os.cpu_count() + 1


@pytest.fixture(scope="session")
def robot():
    return load_robot()


@pytest.fixture(autouse=True)
def private_folders(tmp_path_factory, monkeypatch):
    """Keep tests away from the user's calibration, logs and running robot."""
    home = tmp_path_factory.mktemp("home")
    for name in ("CONFIG_HOME", "STATE_HOME", "DATA_HOME", "RUNTIME_DIR"):
        monkeypatch.setenv(f"XDG_{name}", str(home))


@pytest.fixture
def pcrobot(tmp_path):
    """Run the command as a user would. With --json, the result has the parsed object as `.json`."""

    def run(*arguments, stdin=""):
        done = subprocess.run(
            [sys.executable, "-m", "pcrobot", *map(str, arguments)],
            cwd=tmp_path,
            input=stdin,
            capture_output=True,
            text=True,
            timeout=300,
        )
        assert "Traceback" not in done.stderr, done.stderr
        done.json = json.loads(done.stdout) if "--json" in arguments and done.stdout else None
        return done

    return run


@pytest.fixture(scope="session")
def micropython():
    """The real interpreter. Tests that need it are skipped without it, but never in CI."""
    from simulation.board.process import HOW_TO_INSTALL, find_micropython

    path = find_micropython()
    if path is None:
        give_up = pytest.fail if os.environ.get("CI") == "true" else pytest.skip
        give_up(f"MicroPython is not installed; {HOW_TO_INSTALL}")
    return path


@pytest.fixture(scope="module")
def browser():
    from playwright.sync_api import sync_playwright

    if (chromium := shutil.which("chromium") or shutil.which("google-chrome")) is None:
        (pytest.fail if os.environ.get("CI") == "true" else pytest.skip)("Install chromium.")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=["--disable-gpu"])
