"""The HTTP API, and the page that uses it."""

import asyncio
import json
import time
from collections.abc import AsyncIterator
from contextlib import asynccontextmanager, suppress
from importlib.metadata import version
from pathlib import Path
from typing import Annotated, Any

from fastapi import APIRouter, Depends, FastAPI, Header, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import FileResponse, JSONResponse, Response, StreamingResponse
from fastapi.security import HTTPBearer
from fastapi.staticfiles import StaticFiles
from pydantic import Field

from config.errors import HardwareError, InputError
from runtime.control import Message
from service.web.album import Album, Missing, Unreadable, name_for
from service.web.collector import Collector
from service.web.guard import Guard
from service.web.loop_client import COMMAND_S, LoopClient, Silent
from service.web.records import Body, Flights, records

PAGE = Path(__file__).with_name("page")
UPDATE_S = 0.2
MOST_STREAMS = 16
FRESH_S = 5.0  # an older command may no longer be wanted
REFUSALS = {"conflict": 409, "unreachable": 422}
ERRORS = {Missing: 404, HardwareError: 409, Unreadable: 422, Silent: 503, InputError: 507}
NOT_NOW: dict[int | str, Any] = {409: {"description": "The robot cannot do that now"}}
KEY = "A command that repeats a recent one's key gets its answer, and is not done."
GIVEN = "When it was given, by the view's `clock_s`. It is refused if stale, or older than a Stop."
PLAIN_COMMANDS = {
    "pause": "Wait, once both grippers hold.",
    "continue": "End a pause.",
    "down": "Come back to where it was mounted. A flight under way turns at its next grip.",
    "unmount": "Begin unmounting. No jaw opens unasked. 409 if it should come down first.",
}


class Refusal(Exception):
    """With the loop's answer."""


class Interval(Body):
    photo_every_mm: float | None = Field(None, ge=50, le=1e5, description="Photograph on the way")


class Goto(Interval):
    height_mm: float = Field(description="Of the lower gripper, from the pole's foot")


class Mount(Body):
    fresh_pack: bool = Field(False, description="The battery has been charged or changed")


class Answer(Body):
    id: str = Field(description="Of the view's prompt")
    yes: bool


async def _envelope(
    idempotency_key: Annotated[str | None, Header(max_length=100, description=KEY)] = None,
    given_at: Annotated[float | None, Header(allow_inf_nan=False, description=GIVEN)] = None,
) -> Message:
    """The monotonic clock is the same in the loop's process."""
    if given_at is None:
        return {"key": idempotency_key, "given_s": time.monotonic()}
    return {"key": idempotency_key, "given_s": given_at, "lasts_s": FRESH_S}


Envelope = Annotated[Message, Depends(_envelope)]


def make_app(loop_address: str, token: str, simulated: bool) -> Guard:
    loop, album = LoopClient(loop_address), Album(simulated)
    collector = Collector(loop, album)

    @asynccontextmanager
    async def lifespan(_: FastAPI) -> AsyncIterator[None]:
        collecting = asyncio.create_task(collector.run())
        yield
        collecting.cancel()

    release = version("pcrobot")
    app = FastAPI(
        title="PCRobot", version=release, docs_url=None, redoc_url=None, lifespan=lifespan
    )
    described = [Depends(HTTPBearer(auto_error=False))]  # the guard does the checking
    reading = records(album, collector, Flights(simulated))
    for router in (_watching(loop, album, collector), _commanding(loop, collector), reading):
        app.include_router(router, prefix="/api", dependencies=described)
    app.add_api_route("/api/openapi.json", app.openapi, include_in_schema=False)
    app.add_api_route("/", lambda: FileResponse(PAGE / "index.html"), include_in_schema=False)
    app.mount("/page", StaticFiles(directory=PAGE))
    app.add_exception_handler(RequestValidationError, _say_what_is_wrong)
    app.add_exception_handler(Refusal, _pass_on)
    for kind in ERRORS:
        app.add_exception_handler(kind, _say_why_not)
    return Guard(app, token)


def _watching(loop: LoopClient, album: Album, collector: Collector) -> APIRouter:
    router, streams = APIRouter(), asyncio.Semaphore(MOST_STREAMS)

    @router.get("/status")
    async def status() -> Message:
        """The object of `pcrobot status --json`, with `moving`."""
        return dict((await loop.view.get())["status"])

    @router.get("/view")
    async def view() -> Message:
        """All that the page shows."""
        now = await loop.view.get()
        name = name_for(now["place"]) if now["place"] else None
        inspection = {"id": name, "changes": album.changes, "trouble": collector.trouble}
        return now | {"inspection": inspection, "clock_s": time.monotonic()}

    @router.get("/events", response_class=StreamingResponse)
    async def events() -> StreamingResponse:
        """The view, five times a second, as server-sent events."""

        async def updates() -> AsyncIterator[str]:
            async with streams:
                with suppress(Silent):  # the stream ends, so nothing old is shown as live
                    while True:
                        yield f"data: {json.dumps(await view())}\n\n"
                        await asyncio.sleep(UPDATE_S)

        if streams.locked():
            raise HTTPException(429, f"{MOST_STREAMS} pages are watching already; close one.")
        return StreamingResponse(updates(), media_type="text/event-stream")

    @router.get("/camera", response_class=Response)
    async def camera() -> Response:
        """The newest frame as JPEG, or 204 if there is no fresh one. Ask again for the next."""
        jpeg = await loop.video.get()
        return Response(jpeg, media_type="image/jpeg") if jpeg else Response(status_code=204)

    return router


def _commanding(loop: LoopClient, collector: Collector) -> APIRouter:
    router = APIRouter(responses=NOT_NOW)

    async def command(name: str, envelope: Message, body: Body | None = None) -> Message:
        fields = body.model_dump() if body else {}
        answer = await loop.command({"do": name, **envelope, **fields})
        if "error" in answer:
            raise Refusal(answer)
        return answer

    @router.post("/stop", status_code=202)
    async def stop() -> Message:
        """Hold at once. No limit of size or rate applies."""
        return await command("stop", {})

    @router.post("/goto", status_code=202)
    async def goto(body: Goto, envelope: Envelope) -> Message:
        """Go up or down to a height. 409 while it is moving, and 422 if it cannot get there."""
        return await command("goto", envelope | {"try_plan": True}, body)

    def add_plain_command(name: str, does: str) -> None:
        @router.post(f"/{name}", status_code=202, name=name, description=does)
        async def plain(envelope: Envelope) -> Message:
            return await command(name, envelope)

    for name, does in PLAIN_COMMANDS.items():
        add_plain_command(name, does)

    @router.post("/mount", status_code=202)
    async def mount(envelope: Envelope, body: Mount | None = None) -> Message:
        """Begin mounting. Each step then waits, as the view's prompt, for an answer."""
        return await command("mount", envelope, body)

    @router.post("/answer", status_code=202)
    async def answer(body: Answer, envelope: Envelope) -> Message:
        """Answer the prompt."""
        return await command("answer", envelope, body)

    @router.post("/photo-interval", status_code=202)
    async def photo_interval(body: Interval, envelope: Envelope) -> Message:
        """Change the interval of the flight under way."""
        return await command("photo-interval", envelope, body)

    @router.post("/photo", status_code=201)
    async def photo(envelope: Envelope) -> Message:
        """Add a photograph to the inspection. 409 if the camera shows no pole."""
        name = (await command("photo", envelope))["id"]
        deadline_s = time.monotonic() + COMMAND_S
        while name not in collector.stored:
            if time.monotonic() > deadline_s:
                raise HardwareError("The camera gave no picture.")
            await asyncio.sleep(0.05)
            await collector.collect()
        if isinstance(stored := collector.stored[name], Exception):
            raise stored
        inspection, taken = stored
        return taken.model_dump() | {"url": f"/api/inspections/{inspection}/photos/{name}.jpg"}

    return router


async def _say_what_is_wrong(_: Request, error: Exception) -> JSONResponse:
    """Without the input, which may not be fit for JSON."""
    assert isinstance(error, RequestValidationError)
    faults = (f"{each['loc'][-1]!a}: {each['msg']}" for each in error.errors())
    return JSONResponse({"detail": "; ".join(faults) + "."}, 422)


async def _pass_on(_: Request, refusal: Exception) -> JSONResponse:
    (answer,) = refusal.args
    status = REFUSALS[answer.pop("error")]
    return JSONResponse(answer, status)


async def _say_why_not(_: Request, error: Exception) -> JSONResponse:
    kind = next(kind for kind in ERRORS if isinstance(error, kind))
    return JSONResponse({"detail": str(error)}, ERRORS[kind])
