"""Who may ask. This is footage of people, so neither other machines nor other web sites get in by default."""

import hmac
import ipaddress
from contextlib import suppress
from urllib.parse import urlsplit

from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from courtfuse.errors import CourtfuseError

TOKEN_VARIABLE = "COURTFUSE_WEB_TOKEN"
COOKIE = "courtfuse"
LARGEST_BODY_BYTES = 1_000_000
_SHORTEST_TOKEN = 16
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src 'self' data: blob:; media-src 'self' blob:; "
    "base-uri 'none'; form-action 'none'; frame-ancestors 'none'",
    "Cross-Origin-Resource-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
    "Referrer-Policy": "same-origin",
    "Cache-Control": "private, no-cache",
}


def is_loopback(host: str | None) -> bool:
    with suppress(ValueError):
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    return False


def require_token(host: str, token: str | None) -> None:
    if not token and not is_loopback(host):
        raise CourtfuseError(
            f"listening on '{host}' would show the footage to other machines, so it needs a token: "
            f"set {TOKEN_VARIABLE}, for example to the output of `openssl rand -hex 16`"
        )
    if token and (len(token) < _SHORTEST_TOKEN or not (token.isascii() and token.isprintable()) or " " in token):
        raise CourtfuseError(f"{TOKEN_VARIABLE} must be {_SHORTEST_TOKEN} or more ASCII characters, without spaces")


def session_of(token: str) -> str:
    """What the browser keeps instead of the token."""
    return hmac.new(token.encode(), b"session", "sha256").hexdigest()


class Guard:
    """The page's own files hold no data and need no token, so that it can ask for one."""

    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, token

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                for name, value in _HEADERS.items():
                    headers.setdefault(name, value)
            await send(message)

        refusal = None if scope["type"] == "lifespan" else self._refusal(HTTPConnection(scope))
        if refusal is None:
            await self._app(scope, receive, with_headers)
        elif scope["type"] == "websocket":
            await send({"type": "websocket.close"})
        else:
            await JSONResponse({"error": refusal[1]}, refusal[0])(scope, receive, with_headers)

    def _refusal(self, request: HTTPConnection) -> tuple[int, str] | None:
        headers, path = request.headers, request.scope["path"]
        host, origin = headers.get("host", "").lower(), headers.get("origin", "").lower()
        # A site that points its own name at this machine passes the Origin check, but has no token.
        if not self._token and not is_loopback(_host_name(host)):
            return 403, "open this page as localhost"
        if origin not in ("", f"http://{host}", f"https://{host}"):
            return 403, "other web sites may not use this service"
        if path != "/" and headers.get("sec-fetch-site") in ("cross-site", "same-site"):
            return 403, "other web sites may not use this service"
        if path != "/" and not path.startswith("/static/") and not self._admitted(request):
            return 401, "this needs the token"
        length = headers.get("content-length", "0")
        if "transfer-encoding" in headers or not length.isdecimal() or float(length) > LARGEST_BODY_BYTES:
            return 413, f"a request must state its length, of at most {LARGEST_BODY_BYTES // 10**6} MB"
        return None

    def _admitted(self, request: HTTPConnection) -> bool:
        if not self._token:
            return True
        offers = (
            (request.headers.get("authorization", ""), f"Bearer {self._token}"),
            (request.cookies.get(COOKIE, ""), session_of(self._token)),
        )
        return any(hmac.compare_digest(given.encode(), wanted.encode()) for given, wanted in offers)


def _host_name(host: str) -> str | None:
    with suppress(ValueError):
        return None if "@" in host else urlsplit(f"//{host}").hostname
    return None
