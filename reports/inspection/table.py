"""An inspection as CSV: the pole, then each stretch, obstacle and photograph."""

import csv
import io

from reports.inspection.record import Inspection, stamp, stretches

COLUMNS = (
    "pole",
    "item",
    "number",
    "at_mm",
    "doubt_mm",
    "height_mm",
    "width_mm",
    "speed_mm_s",
    "source",
    "time",
    "notes",
    "file",
)


def as_csv(inspection: Inspection) -> str:
    pole = {"height_mm": inspection.pole.length_mm, "time": stamp(inspection.started_unix_s)}
    rows = [{"item": "pole", **pole, "notes": _as_text(inspection.notes)}]
    for number, found in enumerate(inspection.obstacles, 1):
        place = {"at_mm": found.bottom_mm, "doubt_mm": found.margin_mm}
        size = found.model_dump(include={"height_mm", "width_mm", "speed_mm_s", "source"})
        rows.append({"item": "obstacle", "number": number, **place, **size})
    for number, photo in enumerate(inspection.photos_from_foot, 1):
        shown = photo.shows_mm and round(photo.shows_mm[1] - photo.shows_mm[0], 1)
        place = {"at_mm": photo.lowest_mm, "doubt_mm": photo.doubt_mm, "height_mm": shown}
        how = {"source": photo.cause, "time": stamp(photo.unix_s), "file": photo.file_name}
        rows.append({"item": "photograph", "number": number, **place, **how})
    for low, high, why in stretches(inspection):
        part = {"at_mm": low, "height_mm": round(high - low, 1), "notes": why}
        rows.append({"item": "not examined" if why else "examined", **part})
    text = io.StringIO()
    writer = csv.DictWriter(text, COLUMNS)
    writer.writeheader()
    writer.writerows(row | {"pole": _as_text(inspection.name)} for row in rows)
    return text.getvalue()


def _as_text(typed: str) -> str:
    """A spreadsheet would run a cell that begins with one of these as a formula."""
    return f"'{typed}" if typed.lstrip().startswith(("=", "+", "-", "@")) else typed
