"""`pcrobot serve` in a process of its own, on a free port of this computer."""

import http.client
import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path
from urllib.parse import urlsplit

from playwright.sync_api import expect

TOKEN = "a-token"
PATIENCE_S = 90


def until(condition):
    deadline = time.monotonic() + PATIENCE_S
    while not (found := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.05)
    return found


def shows(page, state):
    expect(page.locator("#state")).to_have_text(state)


class Client:
    def call(self, method, path, body=None, token=TOKEN, **headers):
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE_S)
        headers = {name.replace("_", "-"): value for name, value in headers.items()}
        headers |= {"Authorization": f"Bearer {token}"} if token else {}
        data = body if body is None or isinstance(body, bytes) else json.dumps(body)
        connection.request(method, path, data, {"Content-Type": "application/json"} | headers)
        answer = connection.getresponse()
        answer.body = answer.read()
        is_json = answer.getheader("Content-Type") == "application/json" and answer.body
        answer.json = json.loads(answer.body) if is_json else None
        connection.close()
        return answer

    def post(self, name, body=None, **headers):
        return self.call("POST", f"/api/{name}", body, **headers)

    @property
    def view(self):
        return self.call("GET", "/api/view").json

    @property
    def status(self):
        return self.call("GET", "/api/status").json

    def at_rest(self):
        return until(lambda: not (status := self.status)["running"] and status)


class Served(Client):
    def __init__(self, place, *arguments, program=("-m", "pcrobot"), at_first=()):
        self.place, self.port = Path(place), 0
        self._command = [sys.executable, *program, "serve", *map(str, arguments)]
        homes = {f"XDG_{name}_HOME": str(place) for name in ("CONFIG", "STATE")}
        self.environment = os.environ | homes
        (self.place / "token").write_bytes(f"\ufeff{TOKEN}\r\n".encode())  # as Notepad saves it
        self.start(*at_first)

    def start(self, *more):
        """Again, on the same port."""
        flags = ["--listen", f"127.0.0.1:{self.port}", "--token-file", "token", "--json", *more]
        self.process = subprocess.Popen(
            [*self._command, *flags], cwd=self.place, env=self.environment, stdout=subprocess.PIPE
        )
        self.link = json.loads(self.process.stdout.readline())["link"]
        self.port = urlsplit(self.link).port
        until(lambda: self.view["activity"] != "closed")

    def end(self, how=signal.SIGTERM):
        self.process.send_signal(how)
        self.process.communicate()

    @property
    def children(self):
        lists = Path(f"/proc/{self.process.pid}/task").glob("*/children")
        return [int(pid) for each in lists for pid in each.read_text().split()]

    @property
    def web_pid(self):
        lines = {pid: Path(f"/proc/{pid}/cmdline").read_bytes() for pid in self.children}
        return next(pid for pid, line in lines.items() if b"service.web" in line)
