"""A campaign's folder: a line for each run, the robots that it has set up, and its failures."""

import hashlib
import shlex
import shutil
import tempfile
from dataclasses import dataclass, replace
from importlib.metadata import version
from pathlib import Path

import tomli_w
from pydantic import TypeAdapter, ValidationError

from config.errors import HardwareError, InputError
from config.saving import save_text, state_folder, writing
from runtime.campaign.results import Run
from runtime.campaign.trials import Campaign
from runtime.flight import Flight
from runtime.rehearsal import set_up_simulated
from runtime.session import open_session
from simulation.build import save_build
from simulation.world_format import WorldFile

WORLD, FINDINGS = "world.json", "findings.txt"
_LINE = TypeAdapter(Run)


@dataclass(frozen=True)
class CampaignFolder:
    """Several processes may share one: each appends whole lines, and renames whole folders."""

    path: Path
    camera: bool = True  # whether a set-up takes in the camera

    @classmethod
    def of(cls, campaign: Campaign, path: Path | None = None) -> "CampaignFolder":
        """With no `path`, one in the user's state folder."""
        name = hashlib.sha256(f"{version('pcrobot')} {campaign}".encode()).hexdigest()[:16]
        path = (path or state_folder() / "campaigns" / name).resolve()
        label = path / "campaign.txt"
        with writing(label):
            if not label.exists():
                save_text(label, name)
            if label.read_bytes().strip() != name.encode():
                raise InputError(
                    f"{path} holds another campaign; give the flags and the robot that it had, "
                    "or another --folder."
                )
        return cls(path, campaign.camera_every > 0)

    @property
    def results(self) -> Path:
        return self.path / "results.jsonl"

    def load(self) -> dict[int, Run]:
        """A run's last line counts. A line that a kill cut short is a run still to be flown."""
        runs = {}
        with writing(self.results):
            lines = self.results.read_bytes().splitlines() if self.results.exists() else []
        for line in lines:
            try:
                run = _LINE.validate_json(line)
            except ValidationError:
                continue
            runs[run.number] = run
        return runs

    def add(self, run: Run) -> None:
        with writing(self.results), self.results.open("a+b", buffering=0) as file:
            file.seek(max(0, file.tell() - 1))
            cut_short = file.read(1) not in (b"", b"\n")
            file.write(b"\n" * cut_short + _LINE.dump_json(run) + b"\n")

    def forget_results(self) -> None:
        with writing(self.results):
            self.results.unlink(missing_ok=True)

    def take_robot(self, flight: Flight, build_number: int) -> None:
        """Put a set-up robot in the flight's world. The set-up is done once for each build."""
        assert flight.world and flight.build
        kept = self.path / f"build-{build_number}"
        if not kept.exists():
            self._set_up(flight, kept)
        if (kept / FINDINGS).exists():
            raise HardwareError((kept / FINDINGS).read_text(encoding="utf-8"))
        shutil.copytree(kept, flight.world.parent, dirs_exist_ok=True)
        # Whether the pole bends is part of a build, but differs between the runs that share one.
        world = WorldFile.model_validate_json(flight.world.read_bytes())
        world = world.model_copy(update={"build": flight.build})
        save_text(flight.world, world.model_dump_json(by_alias=True))

    def _set_up(self, flight: Flight, kept: Path) -> None:
        with tempfile.TemporaryDirectory(dir=self.path, prefix=".setting-up-") as folder:
            draft = Path(folder, "robot")
            draft.mkdir()
            flight = replace(flight, world=draft / WORLD)
            with open_session(
                flight.robot, sim=True, seed=flight.seed, world=flight.world, build=flight.build
            ) as session:
                report = set_up_simulated(session, self.camera)
            if not report.ok:
                save_text(draft / FINDINGS, " ".join(map(str, report.findings)))
            try:
                draft.rename(kept)
            except OSError:
                if not kept.exists():  # otherwise another process has set up the same robot
                    raise


def write_out(
    flight: Flight, folder: Path, robot_file: Path | None, then_down: bool
) -> tuple[str, ...]:
    """Write the files, and give the commands, that repeat a flight. `folder` is replaced."""
    shutil.rmtree(folder, ignore_errors=True)
    scenario, build = folder / "scenario.toml", folder / "build.toml"
    table = flight.scenario.model_dump(mode="json", by_alias=True, exclude_defaults=True)
    save_text(scenario, tomli_w.dumps(table))
    robot = ["--sim", *(["--robot", str(robot_file)] if robot_file else [])]
    new = ["--seed", str(flight.seed)]
    if flight.build:
        save_build(build, flight.build)
        new += ["--build", str(build)]
    climb = ["--pace", flight.pace.value]
    climb += ["--link", flight.link] * (flight.link != "i2c")
    climb += ["--known-map"] * flight.known_map + ["--and-back"] * flight.and_back
    climb += [word for fault in flight.faults for word in ("--fault", fault)]
    robot += ["--world", str(folder / "world.json")] * then_down
    commands = [["climb", str(scenario), *robot, *new, *climb]]
    if then_down and flight.build and not flight.build.precalibrated:
        commands = [
            ["setup", *robot, *new],
            ["mount", str(scenario), *robot],
            ["climb", str(scenario), *robot, "--seed", str(flight.seed), *climb],
        ]
    commands += [["down", *robot]] * then_down
    return tuple(shlex.join(["pcrobot", *words]) for words in commands)
