"""Who may talk to the service: this machine or the token's holder, and never another web page."""

import base64
import hmac
import ipaddress
import re
from functools import lru_cache

from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

_CHALLENGE = {"WWW-Authenticate": 'Basic realm="Sortes: give the token as the password"'}


class Guard:
    def __init__(self, app: ASGIApp, token: str | None) -> None:
        self._app, self._token = app, None if token is None else token.encode()

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        if _from_another_origin(headers, scope["path"]):
            return JSONResponse({"detail": "requests from another web page are refused"}, 403)
        if self._token is None:
            # A page can point its own host name at this machine, and then counts as our origin.
            if not _names_this_machine(headers.get(b"host", b"localhost")):
                return JSONResponse({"detail": "without a token, the host must be localhost"}, 403)
        elif scope["path"] != "/health":
            offered = _offered_token(headers.get(b"authorization", b""))
            if not hmac.compare_digest(offered, self._token):
                detail = "send the token, as Authorization: Bearer TOKEN"
                return JSONResponse({"detail": detail}, 401, _CHALLENGE)
        return None


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@lru_cache(16)
def _names_this_machine(header: bytes) -> bool:
    return is_loopback(re.sub(r":\d+$", "", header.decode("latin-1")).strip("[]"))


def _from_another_origin(headers: dict[bytes, bytes], path: str) -> bool:
    site = headers.get(b"sec-fetch-site")
    if site == b"same-origin":
        return False
    if b"origin" in headers:
        return headers[b"origin"].partition(b"://")[2] != headers.get(b"host")
    follows_a_link = headers.get(b"sec-fetch-dest") == b"document" and path in ("/", "/docs")
    return site not in (None, b"none") and not follows_a_link


def _offered_token(authorization: bytes) -> bytes:
    scheme, _, credentials = authorization.partition(b" ")
    if scheme.lower() != b"basic":
        return credentials if scheme.lower() == b"bearer" else b""
    try:
        return base64.b64decode(credentials).partition(b":")[2]
    except ValueError:
        return b""
