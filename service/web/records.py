"""The API's calls for inspections and past flights."""

import asyncio
import json
import subprocess
import sys
import tempfile
from contextlib import suppress
from functools import lru_cache, partial
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends
from fastapi import Path as InPath
from fastapi.responses import FileResponse, Response, StreamingResponse
from mcap.reader import SeekingReader
from pydantic import BaseModel, ConfigDict, Field

from reports.inspection.page import read_face, report_parts, strip_of
from reports.inspection.record import Inspection, stamp
from reports.inspection.table import as_csv
from runtime.control import Message
from runtime.inspection.strip import encoded
from runtime.log.files import logs_folder
from service.web.album import Album, Missing
from service.web.collector import Collector

Name = Annotated[str, InPath(pattern=r"^\w[\w. -]{0,99}$")]
REPORTER = (
    sys.executable,
    "-Pc",
    "import os, pathlib, sys; os.nice(5); from reports.flight.page import write_report; "
    "write_report(*map(pathlib.Path, sys.argv[1:]))",
)


class Flights:
    def __init__(self, simulated: bool) -> None:
        self._folder = logs_folder(simulated)
        self._one_at_a_time = asyncio.Lock()

    def all(self) -> list[dict[str, Any]]:
        """The newest first. It waits for the disk."""
        flights = []
        for log in self._folder.glob("*.mcap"):
            with suppress(OSError):  # it may have just made way for another
                status = log.stat()
                about = {"id": log.stem, "ended_unix_s": status.st_mtime, "bytes": status.st_size}
                flights.append(about | {"end": _ending(log, status.st_size)})
        return sorted(flights, key=lambda flight: -flight["ended_unix_s"])

    async def report(self, name: str) -> bytes | None:
        """Made by another process, which then ends. None if the log is gone or unreadable."""
        async with self._one_at_a_time:
            with tempfile.TemporaryDirectory(prefix="pcrobot-") as folder:
                report, log = Path(folder, "report.html"), self._folder / f"{name}.mcap"
                if not log.is_file():
                    return None
                process = await asyncio.create_subprocess_exec(
                    *REPORTER, report, log, stdin=subprocess.DEVNULL, stderr=subprocess.DEVNULL
                )
                return None if await process.wait() else report.read_bytes()


@lru_cache(maxsize=64)
def _ending(log: Path, size: int) -> dict[str, Any] | None:
    """By the log's index. One that was cut off, or is still being written, has none."""
    with log.open("rb") as file, suppress(Exception):  # damage raises all manner of errors
        reader = SeekingReader(file)
        if reader.get_summary():
            for _, _, message in reader.iter_messages(["/end"]):
                return dict(json.loads(message.data))
    return None


class Body(BaseModel):
    model_config = ConfigDict(extra="forbid", strict=True, allow_inf_nan=False)


class Text(Body):
    name: str | None = Field(None, max_length=1000)
    notes: str | None = Field(None, max_length=100_000)


class Amendment(Text):
    saved: bool | None = Field(None, description="Keep it, though it has no name or notes")
    was: Text | None = Field(None, description="What was edited; later changes are merged in")


def records(album: Album, collector: Collector, flights: Flights) -> APIRouter:
    """Those that wait for the disk are not async, so run in threads."""
    router = APIRouter(responses={404: {"description": "There is no such record"}})
    up_to_date = [Depends(collector.collect)]
    download = partial(router.get, response_class=Response, dependencies=up_to_date)

    @router.get("/inspections")
    def inspections() -> list[Message]:
        """In brief, the newest first. One that cannot be read has only `id` and `trouble`."""
        sound, troubles = album.all()
        keys = {"id", "name", "started_unix_s", "saved", "highest_mm"}
        listed = []
        for each in sound:
            more = {"photos": len(each.photos_from_foot), "started": stamp(each.started_unix_s)}
            listed.append(each.model_dump(include=keys) | more | {"kept": each.is_kept})
        return listed + [{"id": name, "trouble": why} for name, why in troubles.items()]

    @router.get("/inspections/{name}", dependencies=up_to_date)
    def inspection(name: Name) -> Inspection:
        found = album.read(name)
        shown = [each for each in found.photos if found.lists(each)]
        return found.model_copy(update={"photos": shown})

    @router.patch("/inspections/{name}")
    def amend(name: Name, body: Amendment) -> Inspection:
        """Name the pole, write notes, or save the inspection."""
        changes = body.model_dump(exclude_none=True)
        album.amend(name, changes, changes.pop("was", {}))
        return inspection(name)

    @router.delete("/inspections/{name}", status_code=204)
    def delete(name: Name) -> None:
        """That of the present mounting is begun afresh."""
        album.delete(name)
        collector.noted = None

    @router.get("/inspections/{name}/photos/{photo}.jpg", response_class=FileResponse)
    def picture(name: Name, photo: Name) -> FileResponse:
        if not (path := album.root / name / f"{photo}.jpg").is_file():
            raise Missing("There is no such photograph.")
        return FileResponse(path)

    @router.delete("/inspections/{name}/photos/{photo}.jpg", status_code=204)
    def delete_picture(name: Name, photo: Name) -> None:
        album.delete_photo(name, photo)

    @download("/inspections/{name}/strip.png")
    def strip(name: Name) -> Response:
        """The pole's face in one picture, at its true heights."""
        if (face := read_face(album.root / name)) is None:
            raise Missing("None of this pole's face has been seen.")
        return Response(encoded(strip_of(album.read(name), face, None)), media_type="image/png")

    @download("/inspections/{name}/report.html")
    def inspection_report(name: Name) -> Response:
        """One page, to hand to the pole's owner."""
        parts = report_parts(album.read(name), album.root / name)
        return StreamingResponse(parts, media_type="text/html")

    @download("/inspections/{name}/table.csv")
    def table(name: Name) -> Response:
        """With a byte-order mark, by which a spreadsheet knows it for UTF-8."""
        return Response(as_csv(album.read(name)).encode("utf-8-sig"), media_type="text/csv")

    @router.get("/flights")
    def past_flights() -> list[Message]:
        """Those whose logs are kept, the newest first."""
        poles = {log: each.name for each in album.all()[0] for log in each.flights}
        return [
            flight | {"pole": poles.get(flight["id"]), "ended": stamp(flight["ended_unix_s"])}
            for flight in flights.all()
        ]

    @router.get("/flights/{name}/report.html", response_class=Response)
    async def flight_report(name: Name) -> Response:
        """The engineer's report of one flight."""
        if report := await flights.report(name):
            return Response(report, media_type="text/html")
        raise Missing("That flight's log is gone, or cannot be read.")

    return router
