"""Speak to the loop's process. However many are watching, it is asked only so often."""

import asyncio
import math
import time
from collections.abc import Awaitable, Callable
from contextlib import closing
from typing import Generic, TypeVar

from PIL import Image

from runtime import control
from runtime.control import Message
from runtime.inspection.strip import encoded

VIEW_S, FRAME_S = 0.1, 0.2
COMMAND_S = 60.0  # a command may wait for the robot to be opened, and for a plan
VIDEO_QUALITY = 60

T = TypeVar("T")


class Silent(Exception):
    pass


class _Shared(Generic[T]):
    """A value that is fetched again once it is `lasts_s` old, by one caller for all."""

    _value: T

    def __init__(self, fetch: Callable[[], Awaitable[T]], lasts_s: float) -> None:
        self._fetch = fetch
        self._lasts_s = lasts_s
        self._fetching = asyncio.Lock()
        self._asked_s = self.outdated_s = -math.inf

    async def get(self) -> T:
        wanted_s = max(time.monotonic() - self._lasts_s, self.outdated_s)
        async with self._fetching:
            if self._asked_s <= wanted_s:
                asked_s = time.monotonic()
                self._value, self._asked_s = await self._fetch(), asked_s
            return self._value


class LoopClient:
    """Every method raises Silent if the loop does not answer."""

    def __init__(self, address: str) -> None:
        self._address = address
        self.view = _Shared(lambda: self.ask({"do": "view"}), VIEW_S)
        self.video = _Shared(self._frame, FRAME_S)

    async def command(self, request: Message) -> Message:
        answer = await self.ask(request, COMMAND_S)
        self.view.outdated_s = time.monotonic()
        return answer

    async def ask(self, request: Message, patience_s: float = control.PATIENCE_S) -> Message:
        try:
            async with asyncio.timeout(patience_s):
                reader, writer = await asyncio.open_unix_connection(self._address)
                with closing(writer):
                    writer.write(control.encode(request))
                    return control.decode(await reader.read())
        except OSError:
            raise Silent("The robot's control loop is not answering.") from None

    async def _frame(self) -> bytes | None:
        answer = await self.ask({"do": "frame"})
        return await asyncio.to_thread(_upright_jpeg, answer) if answer else None


def _upright_jpeg(answer: Message) -> bytes:
    picture = Image.frombytes("RGB", tuple(answer["size"]), answer["payload"], "raw", "BGR")
    upright = picture.rotate(-answer["turn_deg"], expand=True)
    return encoded(upright, "JPEG", quality=VIDEO_QUALITY)
