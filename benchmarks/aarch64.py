"""Plan the paper's climbs on an emulated 64-bit ARM, and compare them with this computer's plans.

    sudo apt install qemu-user libstdc++6-arm64-cross
    python -m benchmarks.aarch64 FOLDER

It needs micromamba, and puts an ARM Python and the Pi's wheels in FOLDER. ARM's own llvmlite
loads and runs the kernels. They are cross-compiled here, as numba would take minutes in qemu.
"""

import json
import os
import pickle
import re
import subprocess
import sys
import tomllib
from importlib.metadata import version
from pathlib import Path
from types import SimpleNamespace

import llvmlite.binding as llvm

PAPER = ("paper-single-step", "paper-multistep", "paper-moving")
TRIPLE = "aarch64-unknown-linux-gnu"
ITSELF = ("-m", "benchmarks.aarch64")


def plans() -> dict[str, list[list[float]]]:
    import pcrobot

    return {name: pcrobot.plan(name, pace="fast")["trajectory"] for name in PAPER}


def plan_on_arm(host_python: str) -> None:
    def object_code(_: object, *kernel: object) -> bytes:
        command = [host_python, *ITSELF, "--compile"]
        environment = {name: os.environ[name] for name in ("PATH", "HOME")}
        return subprocess.check_output(command, input=pickle.dumps(kernel), env=environment)

    assert llvm.get_process_triple().startswith("aarch64")
    sys.modules["native.build"] = SimpleNamespace(object_code=object_code)
    print(json.dumps(plans()))


def cross_compile() -> None:
    os.environ |= {"NUMBA_CPU_NAME": "generic", "NUMBA_CPU_FEATURES": ""}
    from native import build

    llvm.initialize_all_targets()
    llvm.initialize_all_asmprinters()
    machine = llvm.Target.from_triple(TRIPLE).create_target_machine(jit=True)

    def parse_for_arm(text: str) -> llvm.ModuleRef:
        target = f'target triple = "{TRIPLE}"\ntarget datalayout = "{machine.target_data}"\n'
        return llvm.parse_assembly(target + re.sub(r"(?m)^target .*", "", text))

    build.llvm = SimpleNamespace(**vars(llvm) | {"parse_assembly": parse_for_arm})
    sys.stdout.buffer.write(build.object_code(machine, *pickle.load(sys.stdin.buffer)))


def fetch(folder: Path) -> None:
    python = "python={}.{}".format(*sys.version_info)
    conda = "micromamba create -qy -c conda-forge --platform linux-aarch64 -p"
    subprocess.run([*conda.split(), folder / "python", python], check=True)
    pip = "-m pip install -q --no-compile --only-binary :all: --target"
    platforms = [f"--platform=manylinux{glibc}_aarch64" for glibc in ("2014", "_2_27", "_2_28")]
    project = tomllib.loads(Path("pyproject.toml").read_text())["project"]
    pins = [*project["dependencies"], f"llvmlite=={version('llvmlite')}"]
    subprocess.run([sys.executable, *pip.split(), folder / "site", *platforms, *pins], check=True)


def compare(folder: Path) -> None:
    import numpy as np

    if not (folder / "site").exists():
        fetch(folder)
    qemu = ["qemu-aarch64", "-cpu", "cortex-a72", "-L", "/usr/aarch64-linux-gnu"]  # a Pi 4's
    command = [*qemu, folder / "python/bin/python3", *ITSELF, "--on-arm", sys.executable]
    environment = os.environ | {"PYTHONPATH": str(folder / "site")}
    on_arm = json.loads(subprocess.check_output(command, env=environment))
    for name, here in plans().items():
        there = on_arm[name]
        rows = min(len(here), len(there))
        apart = abs(np.array(here[:rows]) - np.array(there[:rows]))[:, 1:5].max()
        print(
            f"{name}: {there[-1][0]:.3f} s on ARM and {here[-1][0]:.3f} s here; "
            f"the joints differ by up to {apart:.3f} degrees"
        )


if __name__ == "__main__":
    match sys.argv[1:]:
        case ["--compile"]:
            cross_compile()
        case ["--on-arm", host_python]:
            plan_on_arm(host_python)
        case [folder]:
            compare(Path(folder).resolve())
        case _:
            sys.exit(__doc__)
