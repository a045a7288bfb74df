"""`climb --inspect DIR`: the pole's strip, and each obstacle's place and photograph."""

import csv
import io
import tempfile
from collections.abc import Sequence
from pathlib import Path

from PIL import Image

from config.errors import InputError
from config.saving import replacing, writing
from controller.navigator import State
from drivers.cameras.camera import Camera
from planning.problem import Obstacle
from runtime.formats.header import LogHeader
from runtime.inspection import strip
from runtime.inspection.shots import ShotPicker
from runtime.inspection.survey import Survey, findings
from vision.lens import Lens

TABLE, STRIP = "obstacles.csv", "strip.png"
COLUMNS = (
    "obstacle",
    "bottom_mm",
    "above_start_mm",
    "height_mm",
    "width_mm",
    "speed_mm_s",
    "margin_mm",
    "photograph",
)


class Inspection:
    """The folder is made at once, so that a bad path is refused before the robot moves."""

    def __init__(self, folder: Path, camera: Camera, lens: Lens, header: LogHeader) -> None:
        with writing(folder):
            folder.mkdir(parents=True, exist_ok=True)
            tempfile.TemporaryFile(dir=folder).close()
        if any(any(folder.glob(name)) for name in (TABLE, STRIP, "obstacle-*.jpg")):
            raise InputError(f"{folder}: it holds an earlier inspection; choose another folder.")
        self._folder, self._camera, self._header = folder, camera, header
        self._picker = ShotPicker(header, lens)

    def watch(self, state: State) -> None:
        self._picker.watch(self._camera.latest(), state)

    def save(self, obstacles: Sequence[Obstacle]) -> list[str]:
        """Returns what could not be written."""
        self._picker.flush()
        obstacles = sorted(obstacles, key=lambda each: each.likeliest.bottom())
        survey = Survey(self._picker.setup, self._picker.shots, obstacles)
        rows, files = findings(obstacles, self._header.trusts_map), {}
        for number, (obstacle, row) in enumerate(zip(obstacles, rows, strict=True), 1):
            above_mm = row["bottom_mm"] - self._header.problem.start.lower * 1e3
            row |= {"obstacle": number, "above_start_mm": round(above_mm, 1)}
            if photo := survey.photo_of(obstacle):
                row["photograph"] = f"obstacle-{number}.jpg"
                files[row["photograph"]] = photo.jpeg
        table = io.StringIO()
        writer = csv.DictWriter(table, COLUMNS, extrasaction="ignore")
        writer.writeheader()
        writer.writerows(rows)
        files[TABLE] = table.getvalue().encode()
        if png := survey.face():
            face = Image.open(io.BytesIO(png))
            whole = strip.extent(face, self._header.scenario.pole.length_mm)
            files[STRIP] = strip.encoded(strip.draw(face, rows, whole))
        try:
            for name, contents in files.items():
                with replacing(self._folder / name) as draft:
                    draft.write_bytes(contents)
        except InputError as error:
            return [f"the inspection is not whole. {str(error).rstrip('.')}"]
        return [] if png else ["there is no strip, as the camera showed none of the pole"]
