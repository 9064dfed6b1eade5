"""Who may talk to the service: this machine or a token's holder, and never another web page."""

import base64
import hmac
import ipaddress
import re
from collections.abc import Callable
from functools import lru_cache
from typing import NamedTuple, Self

from starlette.responses import JSONResponse, Response
from starlette.types import ASGIApp, Receive, Scope, Send

from sortes.core.errors import InputError

IS_CLIENT = "sortes.is_client"
"""The key of a request's scope that is set if it came with the client token."""
_CHALLENGE = {"WWW-Authenticate": 'Basic realm="Sortes: give the token as the password"'}


class Tokens(NamedTuple):
    full: bytes | None
    client: bytes | None
    """It may decide and reward, and nothing else."""

    @classmethod
    def create(cls, full: str | None, client: str | None) -> Self:
        # A token that is read from a file may end in a newline, which no header can carry.
        full, client = (token and token.strip() for token in (full, client))
        if "" in (full, client):
            raise InputError("the token is empty")
        if full is not None and full == client:
            raise InputError("the client token is the same as the token, so it would limit nothing")
        return cls(*(None if token is None else token.encode() for token in (full, client)))


class Guard:
    def __init__(
        self, app: ASGIApp, tokens: Tokens, is_for_clients: Callable[[Scope], bool]
    ) -> None:
        self._app, self._tokens, self._is_for_clients = app, tokens, is_for_clients

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        refusal = self._refusal(scope) if scope["type"] == "http" else None
        await (refusal or self._app)(scope, receive, send)

    def _refusal(self, scope: Scope) -> Response | None:
        headers: dict[bytes, bytes] = dict(scope["headers"])
        if _from_another_origin(headers, scope["path"]):
            return JSONResponse({"detail": "requests from another web page are refused"}, 403)
        if not any(self._tokens):
            # A page can point its own host name at this machine, and then counts as our origin.
            host, client = headers.get(b"host", b"localhost"), (scope.get("client") or [""])[0]
            if _names_this_machine(host) and not _is_remote(client):
                return None
            detail = "without a token, the host must be localhost, and the client this machine"
            return JSONResponse({"detail": detail}, 403)
        offered = _offered_token(headers.get(b"authorization", b""))
        if scope["path"] == "/health" or _matches(offered, self._tokens.full):
            return None
        if not _matches(offered, self._tokens.client):
            detail = "send the token, as Authorization: Bearer TOKEN"
            return JSONResponse({"detail": detail}, 401, _CHALLENGE)
        scope[IS_CLIENT] = True
        if self._is_for_clients(scope):
            return None
        return JSONResponse({"detail": "the client token may only decide and reward"}, 403)


def is_loopback(host: str) -> bool:
    try:
        return host.lower() == "localhost" or ipaddress.ip_address(host).is_loopback
    except ValueError:
        return False


@lru_cache(16)
def _names_this_machine(header: bytes) -> bool:
    return is_loopback(re.sub(r":\d+$", "", header.decode("latin-1")).strip("[]"))


@lru_cache(16)
def _is_remote(client: str) -> bool:
    """Any client can write localhost as the host, so its own address counts too, if it has one."""
    try:
        address = ipaddress.ip_address(client)
    except ValueError:
        return False
    return not (getattr(address, "ipv4_mapped", None) or address).is_loopback


def _from_another_origin(headers: dict[bytes, bytes], path: str) -> bool:
    site = headers.get(b"sec-fetch-site")
    if site == b"same-origin":
        return False
    if b"origin" in headers:
        # A proxy may have moved the host to the second header, which no other page can set.
        hosts = headers.get(b"host"), headers.get(b"x-forwarded-host")
        return headers[b"origin"].partition(b"://")[2] not in hosts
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


def _matches(offered: bytes, token: bytes | None) -> bool:
    return token is not None and hmac.compare_digest(offered, token)
