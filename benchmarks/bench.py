"""How well the bench commands find build mistakes.

Usage: python -m benchmarks.bench [SEEDS]
"""

import os
import subprocess
import sys
import tempfile

from simulation.faults import MISTAKES

NAMED = [kind for kind in MISTAKES if kind != "uncalibrated"]


def pcrobot(*arguments: object) -> tuple[int, str]:
    command = [sys.executable, "-m", "pcrobot", *map(str, arguments), "--sim", "--yes", "--json"]
    done = subprocess.run(command, capture_output=True, text=True, stdin=subprocess.DEVNULL)
    return done.returncode, done.stdout


def names_it(kind: str, seed: int) -> bool:
    for command in (("doctor",), ("servo", "test")):
        status, output = pcrobot(*command, "--seed", seed, "--fault", kind)
        if kind in output:
            return status == (0 if kind == "imu-clone" else 1)
    return False


def main() -> None:
    seeds = range(int(sys.argv[1]) if sys.argv[1:] else 2)
    with tempfile.TemporaryDirectory() as folder:
        for name in ("CONFIG_HOME", "STATE_HOME", "RUNTIME_DIR"):
            os.environ[f"XDG_{name}"] = folder
        for kind in NAMED:
            found = sum(names_it(kind, seed) for seed in seeds)
            print(f"{kind}: named in {found} of {len(seeds)} (target all)", flush=True)
        commands = (("doctor",), ("servo", "test"))
        passed = sum(all(pcrobot(*c, "--seed", seed)[0] == 0 for c in commands) for seed in seeds)
        print(f"sound robot: passes both in {passed} of {len(seeds)} (target all)", flush=True)


if __name__ == "__main__":
    main()
