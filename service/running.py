"""Run the service: the loop in this process, and the web process beside it."""

import json
import os
import secrets
import socket
import subprocess
import sys
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path

import ifaddr

from config.errors import HardwareError, InputError
from config.files import read_text
from config.saving import writing
from runtime import control, keeper
from runtime.claim import listed
from runtime.lock import Lock
from runtime.signals import holding_on_signals
from service.loop.pilot import Pilot
from service.loop.requests import Requests
from service.loop.tasks import Settings
from service.loop.view import view_of

WEB_COMMAND = (sys.executable, "-P", "-m", "service.web")
RESTART_S = 1.0
SWITCH_S = 0.001  # the longest that a thread which is answering a request can keep the loop waiting
LONGEST_TOKEN = 256
NETWORK_S = 5.0  # between looks for a new address


def serve(settings: Settings, listen: str, token: str, ready: Callable[[list[str]], None]) -> None:
    """Until a signal, which leaves the robot holding. `ready` is given the page's addresses."""
    sys.setswitchinterval(SWITCH_S)
    folder, pilot = settings.folder, Pilot(settings)
    with ExitStack() as stack:
        stack.enter_context(Lock.on_service(folder).held())
        stack.enter_context(holding_on_signals(pilot.quit))
        door = stack.enter_context(_bind(listen))
        try:
            stack.enter_context(control.listening(folder, control.SERVICE, Requests(pilot)))
        except OSError as error:
            raise HardwareError(f"The service has nowhere to make its socket: {error}.") from None
        if settings.simulated:
            stack.enter_context(listed(folder, "service"))
        briefing = {
            "door": door.fileno(),
            "loop": control.address(folder, control.SERVICE),
            "token": token,
            "simulated": settings.simulated,
        }
        stack.enter_context(_web_process(door, briefing))
        threading.Thread(target=_announce, args=(door.getsockname(), ready), daemon=True).start()
        if not settings.simulated:
            threading.Thread(target=_warn, args=[pilot], daemon=True).start()
        pilot.run()
        pilot.photographer.finish()


def new_token() -> str:
    return secrets.token_urlsafe(24)


def read_token(path: Path) -> str:
    """A missing or empty file is given a new token, which only its owner can read."""
    token = read_text(path).strip() if os.path.exists(path) else ""
    if not token:
        token = new_token()
        with writing(path):
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
            path.chmod(0o600)
            path.write_text(f"{token}\n")
    if len(token) > LONGEST_TOKEN or not all("!" <= letter <= "~" for letter in token):
        raise InputError(
            f"{path}: a token is one word of up to {LONGEST_TOKEN} ASCII letters, digits and "
            "signs; correct it, or delete the file to have one made."
        )
    return token


def _bind(listen: str) -> socket.socket:
    """This process keeps the port, so that requests wait while the web process restarts."""
    host, colon, port = listen.strip().rpartition(":")
    host = host.strip("[]")
    if not (colon and host and port.isdecimal() and len(port) < 6 and int(port) < 2**16):
        raise InputError(f"--listen is {listen!r}; write HOST:PORT, as in 0.0.0.0:8080.")
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    try:
        return socket.create_server((host, int(port)), family=family)
    except (OSError, UnicodeError, TypeError) as error:
        why = str(getattr(error, "strerror", None) or error).partition(" (")[0]
        raise InputError(f"--listen {listen}: {why}; choose another address or port.") from None


def _announce(name: tuple[str, int], ready: Callable[[list[str]], None]) -> None:
    """A robot may join its network late, and a hotspot gives it a new address each time."""
    told = None
    while True:
        if (addresses := _addresses(*name[:2])) != told:
            ready(told := addresses)
        time.sleep(NETWORK_S)


def _warn(pilot: Pilot) -> None:
    """As a keeper does, since nobody may be looking at the page."""
    while True:
        time.sleep(NETWORK_S)
        if keeper.is_due(account := view_of(pilot)["status"]):
            keeper.broadcast(f"PCRobot: {account['advice']}")
            time.sleep(keeper.WARNING_S)


def _addresses(host: str, port: int) -> list[str]:
    """Wi-Fi's first. A phone that is the hotspot cannot look up the .local name."""
    hosts = [f"[{host}]" if ":" in host else host]
    if host in ("0.0.0.0", "::"):
        adapters = sorted(ifaddr.get_adapters(), key=lambda it: not it.name.startswith("wl"))
        own = [str(each.ip) for adapter in adapters for each in adapter.ips if each.is_IPv4]
        hosts = [each for each in own if host == "0.0.0.0" and not each.startswith("127.")]
        hosts.append(f"{socket.gethostname().partition('.')[0]}.local")
    return [f"http://{each}:{port}/" for each in hosts]


@contextmanager
def _web_process(door: socket.socket, briefing: control.Message) -> Iterator[None]:
    """It is started again whenever it dies, and ends when its input does, as on a kill of this."""
    ending = threading.Event()
    started: list[subprocess.Popen[bytes]] = []

    def keep_alive() -> None:
        while not ending.is_set():
            with suppress(OSError), _start_web(door) as process:
                started[:] = [process]
                assert process.stdin
                process.stdin.write(json.dumps(briefing).encode() + b"\n")
                process.stdin.flush()
                process.wait()
            ending.wait(RESTART_S)

    threading.Thread(target=keep_alive, daemon=True).start()
    try:
        yield
    finally:
        ending.set()
        for process in started:
            process.kill()


def _start_web(door: socket.socket) -> "subprocess.Popen[bytes]":
    return subprocess.Popen(
        WEB_COMMAND,
        stdin=subprocess.PIPE,
        stdout=subprocess.DEVNULL,
        pass_fds=[door.fileno()],
        start_new_session=True,  # out of reach of the terminal's Ctrl-C
    )
