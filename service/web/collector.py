"""Carry the loop's pictures and findings to the album, whether or not anybody is watching."""

import asyncio
from collections import OrderedDict
from contextlib import suppress

from config.errors import HardwareError, InputError
from reports.inspection.record import Photo
from runtime.control import Message
from service.web.album import Album, name_for
from service.web.loop_client import COMMAND_S, LoopClient, Silent

LOOK_S = 0.5
MOST_REMEMBERED = 256
NO_POLE = "The camera shows none of the pole from here, so no photograph was kept."


class Collector:
    def __init__(self, loop: LoopClient, album: Album) -> None:
        self.trouble: str | None = None
        self.stored: OrderedDict[str, tuple[str, Photo] | Exception] = OrderedDict()
        self.noted: object = None  # findings change with every frame, so it notes once a grip
        self._loop = loop
        self._album = album
        self._place: Message | None = None  # the last, as pictures may outlast a mounting
        self._one_at_a_time = asyncio.Lock()

    async def run(self) -> None:
        while True:
            await self.collect()
            await asyncio.sleep(LOOK_S)

    async def collect(self) -> None:
        async with self._one_at_a_time:
            with suppress(Silent):
                view = await self._loop.view.get()
                self._place = place = view["place"] or self._place
                if view["place"]:
                    await asyncio.to_thread(self._note, view)
                request = {"do": "next-picture"}
                while place and view["photos_waiting"]:
                    if not (answer := await self._loop.ask(request, COMMAND_S)):
                        break
                    await asyncio.to_thread(self._store, place, answer)
                    request["stored"] = answer["tags"]["id"]

    def _note(self, view: Message) -> None:
        status, place = view["status"], view["place"]
        moment = name_for(place), *map(status.get, ("height_mm", "state", "log", "outcome"))
        if moment != self.noted:
            self.noted, self.trouble = moment, None
            try:
                self._album.note(self._album.begin(place), view)
            except (InputError, ValueError) as error:
                self.trouble = f"The inspection is not being recorded. {error}"

    def _store(self, place: Message, answer: Message) -> None:
        tags, album = answer["tags"], self._album
        try:
            name = album.begin(place)
            if "payload" not in answer:
                self.stored[tags["id"]] = HardwareError(NO_POLE)
            elif "face" in tags:
                album.add_face(name, answer["payload"])
            else:
                album.add_photo(name, photo := Photo.model_validate(tags), answer["payload"])
                self.stored[photo.id], self.trouble = (name, photo), None
        except (InputError, ValueError) as error:
            self.trouble = f"A picture was not kept. {error}"
            self.stored[tags["id"]] = InputError(self.trouble)
        if len(self.stored) > MOST_REMEMBERED:
            self.stored.popitem(last=False)
