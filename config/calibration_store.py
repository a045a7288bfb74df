"""Keep calibrations in the user's configuration folder, the simulated apart from the real."""

from dataclasses import dataclass
from pathlib import Path

import tomli_w
from platformdirs import user_config_path

from config.calibration import Calibration
from config.errors import InputError
from config.files import read_table, validate
from config.saving import save_text

HEADING = "# Written by `pcrobot calibrate`. Delete an entry to have it count as not measured.\n"


@dataclass(frozen=True)
class CalibrationStore:
    path: Path

    @classmethod
    def real(cls) -> "CalibrationStore":
        return cls(user_config_path("pcrobot") / "calibration.toml")

    @classmethod
    def simulated(cls, robot_name: str) -> "CalibrationStore":
        return cls(user_config_path("pcrobot") / "simulated" / f"{robot_name}.toml")

    def load(self) -> Calibration:
        if not self.path.exists():
            return Calibration()
        table = read_table(self.path)
        if table.get("format_version") != 1:
            raise InputError(
                f"{self.path}: format_version is {table.get('format_version', 'missing')}, and "
                "this pcrobot reads 1; upgrade it, or delete the file and calibrate again."
            )
        return validate(Calibration, table, self.path)

    def add(self, measured: Calibration) -> None:
        """Save these entries, keeping the others."""
        self._save(self.load().updated(measured))

    def forget(self, *keys: str) -> None:
        self._save(self.load().without(*keys))

    def _save(self, calibration: Calibration) -> None:
        save_text(self.path, HEADING + tomli_w.dumps(calibration.model_dump(exclude_none=True)))


def real_calibration() -> Calibration:
    """For commands that open no robot. Those that do will say what is wrong with the file."""
    try:
        return CalibrationStore.real().load()
    except (InputError, OSError):
        return Calibration()
