"""Keeps the inspections: one for each mounting, each a folder of pictures and a record."""

import io
import json
import shutil
import threading
import time
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from PIL import Image
from pydantic import ValidationError

from config.errors import InputError
from config.saving import make_private, replacing, save_text, state_folder, writing
from reports.inspection.page import read_face
from reports.inspection.record import FACE, FORMAT_VERSION, Finding, Flight, Inspection, Photo
from runtime.control import Message
from runtime.inspection import strip

RECORD = "inspection.json"
MOST_UNKEPT_BYTES = 200 * 10**6
MOST_PHOTOS = 1000  # in one inspection


class Missing(InputError):
    pass


class Unreadable(InputError):
    pass


class Album:
    """Its methods wait for the disk, and raise InputError if it fails them."""

    def __init__(self, simulated: bool) -> None:
        name = "simulated-inspections" if simulated else "inspections"
        self.root = make_private(state_folder() / name)
        self.changes = 0  # tells the page when to ask again
        self._simulated = simulated
        self._lock = threading.RLock()

    def all(self) -> tuple[list[Inspection], dict[str, str]]:
        """The newest first, and what is wrong with each that cannot be read."""
        sound, troubles = [], {}
        for path in self.root.glob(f"*/{RECORD}"):
            try:
                sound.append(self.read(path.parent.name))
            except InputError as error:
                troubles[path.parent.name] = str(error)
        return sorted(sound, key=lambda each: -each.started_unix_s), troubles

    def read(self, name: str) -> Inspection:
        """A folder that its user has copied goes by its new name."""
        path = self.root / name / RECORD
        try:
            stored = json.loads(path.read_bytes())
            if stored["format_version"] <= FORMAT_VERSION:
                return Inspection.model_validate(stored | {"id": name})
        except (FileNotFoundError, NotADirectoryError):
            raise Missing("There is no such inspection.") from None
        except ValidationError as error:
            key = ".".join(map(str, error.errors()[0]["loc"]))
            raise Unreadable(f"{path}: its {key} is damaged; mend it, or delete it.") from None
        except (OSError, ValueError, LookupError, TypeError):
            raise Unreadable(f"{path}: it is damaged; mend it, or delete it.") from None
        raise Unreadable(f"{path}: a later pcrobot wrote it; upgrade to open it.")

    def begin(self, place: Message) -> str:
        """Name the present mounting's inspection, and make it if need be."""
        name = name_for(place)
        with self._lock:
            if not (self.root / name / RECORD).exists():
                started_s = place["mounted_unix_s"] or time.time()
                about = {"id": name, "started_unix_s": started_s, "simulated": self._simulated}
                blank = {"pole": place["pole"], "seen_mm": []}
                self._write(Inspection.model_validate(about | blank))
        return name

    def note(self, name: str, view: Message) -> None:
        """Take in where the robot has been, its map, and how its flight is going."""
        place, status = view["place"], view["status"]
        with self._editing(name) as inspection:
            height_mm = status.get("height_mm", 0.0)
            lowest_mm = inspection.lowest_mm or place["home_mm"]
            inspection.lowest_mm = min(height_mm, lowest_mm)
            inspection.highest_mm = max(height_mm, inspection.highest_mm)
            inspection.obstacles = list(map(Finding.model_validate, place["obstacles"]))
            if not status.get("log"):
                return
            new = Flight(by_map=place["by_map"], lowest_mm=height_mm, highest_mm=height_mm)
            flight = inspection.flights.setdefault(Path(status["log"]).stem, new)
            flight.lowest_mm = min(flight.lowest_mm, height_mm)
            flight.highest_mm = max(flight.highest_mm, height_mm)
            if status["outcome"] not in (None, "reached"):
                flight.shortfall = status["reason"]
            if status["outcome"] or status["grips"]:
                flight.camera_trouble = flight.camera_trouble or view["camera"]["trouble"]
            if view["goal"] and view["goal"]["height_mm"] is not None:
                flight.photo_every_mm = view["photo_every_mm"]

    def add_photo(self, name: str, photo: Photo, jpeg: bytes) -> None:
        """An obstacle keeps only its best photograph."""
        with self._lock:
            photos = self.read(name).photos
            rivals = [old for old in photos if old.id == photo.id or old.is_of(photo.obstacle_mm)]
            if any(old.merit >= photo.merit for old in rivals):
                return
            if len(photos) >= MOST_PHOTOS:
                raise InputError(f"An inspection holds {MOST_PHOTOS} photographs at most.")
            with self._editing(name) as inspection:
                self._store(inspection, photo.file_name, jpeg)
                inspection.photos.append(photo)
            for old in rivals:
                self.delete_photo(name, old.id)

    def add_face(self, name: str, png: bytes) -> None:
        with self._editing(name) as inspection:
            face: Image.Image = Image.open(io.BytesIO(png))
            if old := read_face(self.root / name):
                face = strip.merged(old, face)
            self._store(inspection, FACE, strip.encoded(face))
            inspection.seen_mm = strip.seen_in(face)

    def amend(self, name: str, changes: Message, was: Message) -> None:
        """Text that `was` something else when it was typed is merged, and none is lost."""
        with self._editing(name) as inspection:
            for key, value in changes.items():
                if was.get(key) not in (None, stored := getattr(inspection, key)):
                    value = _merged(stored, was[key], value, " / " if key == "name" else "\n")
                setattr(inspection, key, value)

    def delete(self, name: str) -> None:
        with suppress(Unreadable):
            self.read(name)
        with self._lock, writing(self.root / name) as folder:
            shutil.rmtree(folder)
        self.changes += 1

    def delete_photo(self, name: str, photo_id: str) -> None:
        with self._editing(name) as inspection:
            inspection.photos = [each for each in inspection.photos if each.id != photo_id]
        with writing(self.root / name / f"{photo_id}.jpg") as path:
            path.unlink(missing_ok=True)

    @contextmanager
    def _editing(self, name: str) -> Iterator[Inspection]:
        with self._lock:
            old = self.read(name)
            yield (new := old.model_copy(deep=True))
            if new != old:
                self._write(new)

    def _write(self, inspection: Inspection) -> None:
        save_text(self.root / inspection.id / RECORD, inspection.model_dump_json(indent=1))
        self.changes += 1

    def _store(self, inspection: Inspection, file_name: str, picture: bytes) -> None:
        """The oldest inspections make way, of those that nobody has named, noted or saved."""
        total = 0 if inspection.is_kept else len(picture) + self._size(inspection)
        if total > MOST_UNKEPT_BYTES:
            raise InputError("This inspection has filled the room for unnamed ones; name it.")
        for other in self.all()[0]:
            if not other.is_kept and other.id != inspection.id and (size := self._size(other)):
                total += size
                if total > MOST_UNKEPT_BYTES:
                    self.delete(other.id)
        with replacing(self.root / inspection.id / file_name) as draft:
            draft.write_bytes(picture)
        self.changes += 1

    def _size(self, inspection: Inspection) -> int:
        return sum(path.stat().st_size for path in (self.root / inspection.id).glob("*.??g"))


def name_for(place: Message) -> str:
    """Of the inspection of the present mounting."""
    mounted_s = place["mounted_unix_s"]
    second = time.strftime("%Y-%m-%d-%H%M%S", time.gmtime(mounted_s))
    return f"{second}-{int(mounted_s % 1 * 1e3):03}"


def _merged(stored: str, was: str, typed: str, separator: str) -> str:
    """Another's lines, less those that this typist removed, and then this one's own."""
    theirs, old, ours = (text.split(separator) if text else [] for text in (stored, was, typed))
    kept = [line for line in theirs if line in ours or line not in old]
    added = [line for line in ours if line not in old + kept]
    return separator.join(kept + added)
