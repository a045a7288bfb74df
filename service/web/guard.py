"""What every request passes first: the token, its origin, its size and its rate."""

import hmac
import time

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

STOP = "/api/stop"
MOST_BYTES = 2**16
READS_PER_S, COMMANDS_PER_S = 200, 10
BURST_S = 4.0
HEADERS = {
    "Cache-Control": "no-store",
    "Content-Security-Policy": (
        "default-src 'self'; img-src 'self' blob: data:; frame-ancestors 'none'; base-uri 'none'"
    ),
    "Referrer-Policy": "no-referrer",
    "X-Content-Type-Options": "nosniff",
}


class _Allowance:
    """A token bucket."""

    def __init__(self, per_s: float) -> None:
        self._per_s = per_s
        self._left = BURST_S * per_s
        self._time_s = time.monotonic()

    def take(self) -> bool:
        now_s = time.monotonic()
        earned = (now_s - self._time_s) * self._per_s
        self._left = min(BURST_S * self._per_s, self._left + earned)
        self._time_s = now_s
        if allowed := self._left >= 1:
            self._left -= 1
        return allowed


class Guard:
    """The page itself is public. It holds no data, and gets the token from its link."""

    def __init__(self, app: ASGIApp, token: str) -> None:
        self._app = app
        self._token = token.encode()
        self._reads = _Allowance(READS_PER_S)
        self._commands = _Allowance(COMMANDS_PER_S)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self._app(scope, receive, send)

        async def send_marked(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message).update(HEADERS)
            await send(message)

        is_stop = (scope["method"], scope["path"]) == ("POST", STOP)
        refusal = self._refusal(scope, is_stop) if scope["path"].startswith("/api") else None
        body = b"" if refusal or is_stop else await _read_body(receive)
        if body is None:
            refusal = _refuse(413, f"A request may have {MOST_BYTES} bytes at most.")
        unread: list[Message] = [{"type": "http.request", "body": body}]

        async def receive_again() -> Message:
            return unread.pop() if unread else await receive()

        return await (refusal or self._app)(scope, receive_again, send_marked)

    def _refusal(self, scope: Scope, is_stop: bool) -> JSONResponse | None:
        """Those who have no token use up nobody's allowance."""
        headers = Headers(scope=scope)
        scheme, _, token = headers.get("authorization", "").partition(" ")
        matches = hmac.compare_digest(token.strip().encode("latin-1"), self._token)
        if scheme.lower() != "bearer" or not matches:
            why = "The token is missing or wrong; open the link that pcrobot serve printed."
            return _refuse(401, why, {"WWW-Authenticate": "Bearer"})
        if "origin" in headers and headers["origin"].partition("://")[2] != headers.get("host"):
            return _refuse(403, "Another site's page may not drive the robot.")
        allowance = self._reads if scope["method"] == "GET" else self._commands
        if not is_stop and not allowance.take():
            return _refuse(429, "Too many requests; wait a second.", {"Retry-After": "1"})
        return None


async def _read_body(receive: Receive) -> bytes | None:
    """None as soon as it is too long."""
    body, more = b"", True
    while more:
        message = await receive()
        body += message.get("body", b"")
        more = message.get("more_body", False)
        if len(body) > MOST_BYTES:
            return None
    return body


def _refuse(status: int, why: str, headers: dict[str, str] | None = None) -> JSONResponse:
    return JSONResponse({"detail": why}, status, headers)
