"""The real web process's app and the real door to the loop, with no robot behind them."""

import asyncio
import io
import socket
import threading
from contextlib import ExitStack

import uvicorn
from PIL import Image

from runtime import control
from runtime.inspection.strip import encoded
from runtime.lock import Lock
from service.loop.pilot import Pilot
from service.loop.requests import Requests
from service.loop.tasks import Activity, Settings
from service.web.album import Album
from service.web.api import make_app
from tests.service.served import TOKEN, Client

POLE = {"material": "wood", "length_mm": 3000, "size_mm": [25, 25]}
JPEG = encoded(Image.new("RGB", (480, 640), "brown"), "JPEG")


def view_at(height_mm=300, day=1, obstacles=(), **status):
    usual = {"state": "holding", "running": False, "moving": False, "open_gripper": None}
    usual |= {"can_come_down": True, "next_step": "down", "advice": "Bring it down within 9 min."}
    usual |= {"outcome": "reached", "reason": "", "grips": 1, "hold_s": 540, "log": "a.mcap"}
    place = {"mounted_unix_s": 86400.0 * day, "pole": POLE, "reach_mm": [70, 2887], "home_mm": 300}
    place |= {"doubt_mm": 4, "skeleton_mm": [], "by_map": False, "time_s": 0}
    nothing = ("trouble", "goal", "turned_back", "prompt", "ending", "photo_every_mm")
    return dict.fromkeys(nothing) | {
        "status": usual | {"height_mm": height_mm} | status,
        "activity": "waiting",
        "simulated": True,
        "pausing": False,
        "paused": False,
        "events": [],
        "camera": {"live": True, "trouble": None},
        "photos_waiting": 0,
        "battery_s": 600,
        "jaw_heat": 0.1,
        "place": place | {"obstacles": list(obstacles)},
    }


def face_seen(*stretches_mm, quality=150, colour="peru"):
    face = Image.new("RGBA", (50, 2 * max(high for _, high in stretches_mm)))
    for low, high in stretches_mm:
        part = Image.new("RGB", (50, 2 * (high - low)), colour)
        part.putalpha(quality)
        face.paste(part, (0, 2 * low))
    return encoded(face)


def picture_of(data):
    return Image.open(io.BytesIO(data))


class StandIn(Client):
    """Shows whatever `shown` holds. `done` has the commands that the real rules let through."""

    def __init__(self, folder):
        self.shown, self.done, self.refusal = view_at(), [], None
        self.album = Album(simulated=True)
        pilot = Pilot(Settings(folder, True, None, None))
        pilot.activity = Activity.WAITING
        requests = Requests(pilot)
        stop = requests._questions["stop"]
        requests._commands = dict.fromkeys(requests._commands, self._do)
        requests._questions["view"] = lambda _: self.shown
        requests._questions["stop"] = lambda request: self._do(request) | stop(request)
        self._stack = ExitStack()
        self._stack.enter_context(Lock.on_service(folder).held())
        self._stack.enter_context(control.listening(folder, control.SERVICE, requests))
        door = self._stack.enter_context(socket.create_server(("127.0.0.1", 0)))
        self.port = door.getsockname()[1]
        self.link = f"http://127.0.0.1:{self.port}/#token={TOKEN}"
        app = make_app(control.address(folder, control.SERVICE), TOKEN, simulated=True)
        config = uvicorn.Config(app, log_level="critical", timeout_graceful_shutdown=0.01)
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(target=asyncio.run, args=[self._server.serve([door])])
        self._thread.start()

    def end(self):
        self._server.should_exit = True
        self._thread.join()
        self._stack.close()

    @property
    def names(self):
        return [request["do"] for request in self.done]

    def _do(self, request):
        refusal, self.refusal = self.refusal, None
        if refusal:
            raise refusal
        self.done.append(request)
        return {}
