"""Run the Pi's install.sh for real, into a folder: sudo python -m benchmarks.install FOLDER

It installs once, then fails an upgrade, and sees that the first copy still plans. Only `usermod`
is stood in for, so that no account on this computer changes. It needs about 1 GB.
"""

import os
import subprocess
import sys
import time
from pathlib import Path

from deploy import pi
from deploy.installer import PREFIX

if __name__ == "__main__":
    root = Path(sys.argv[1]).resolve()
    pi.deploy(pi.bundled_files(None), lambda _: None, root=root)
    prefix = root / PREFIX
    (root / "usermod").write_text("#!/bin/sh\n")
    (root / "usermod").chmod(0o755)
    environment = os.environ | {"PATH": f"{root}:{os.environ['PATH']}"}
    environment.pop("PYTHONPATH", None)

    def succeeds(*command: str | Path) -> bool:
        done = subprocess.run(command, cwd=root, env=environment, stdout=subprocess.DEVNULL)
        return done.returncode == 0

    install = "sh", prefix / "install.sh", str(os.getuid())
    started_s = time.monotonic()
    assert succeeds(*install)
    print(f"Installed in {time.monotonic() - started_s:.0f} s")
    subprocess.run(["du", "-shL", prefix / "current"], check=True)
    next(prefix.glob("*.whl")).write_bytes(b"a damaged upgrade")
    assert not succeeds(*install)
    assert succeeds(prefix / "current/bin/pcrobot", "plan", "paper-multistep")
    assert succeeds(prefix / "current/bin/python", "-c", "import service.web.api, gpiod")
    print("After a failed upgrade, the first copy still plans.")
