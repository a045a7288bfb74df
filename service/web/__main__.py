"""Started by `pcrobot serve`, which writes what it needs to know on its standard input."""

import json
import os
import socket
import sys
import threading

import uvicorn

from service.web.api import make_app

NICENESS = 5  # the loop comes first


def _end_with_input() -> None:
    sys.stdin.buffer.read()
    os._exit(0)


def main() -> None:
    os.nice(NICENESS)
    os.umask(0o077)  # photographs and notes are private
    briefing = json.loads(sys.stdin.buffer.readline())
    threading.Thread(target=_end_with_input, daemon=True).start()
    app = make_app(briefing["loop"], briefing["token"], briefing["simulated"])
    config = uvicorn.Config(
        app, log_level="error", server_header=False, timeout_graceful_shutdown=1
    )
    uvicorn.Server(config).run([socket.socket(fileno=briefing["door"])])


if __name__ == "__main__":
    main()
