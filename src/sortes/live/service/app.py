"""The service as an ASGI application, and running it."""

import asyncio
import socket
import time
from contextlib import suppress
from typing import Any

import uvicorn
from fastapi import FastAPI, Request, Response
from fastapi.responses import RedirectResponse
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from starlette.types import ASGIApp, Receive, Scope, Send

import sortes
from sortes.core import checks, files
from sortes.core.errors import InputError, SortesError
from sortes.live.creation import new_config
from sortes.live.errors import UnreachableError
from sortes.live.policy import Policy
from sortes.live.service import routes, schemas
from sortes.live.service.auth import Guard, Tokens, is_loopback
from sortes.live.service.errors import log, refusal
from sortes.live.service.fast_routes import FastRoutes
from sortes.live.service.group_commit import GroupCommitQueue
from sortes.live.service.metrics import ExperimentMetrics, Timing
from sortes.live.service.pages import add_pages
from sortes.live.state.aggregates import Aggregates
from sortes.live.storage.rows import Record
from sortes.posteriors.prob_best import always_compile

MAX_CONNECTIONS = 4096
STARTUP_TIMEOUT = 60
"""Seconds that `serve` waits for a database server to come up."""

_DESCRIPTION = """\
Ask for a decision, show its arm, and send the reward when it comes. Bodies are JSON. Every write \
is on disk before it is answered, and a refusal changes nothing and names its cause in `detail`.

If the service was started with a token, send it in each request as the header \
`Authorization: Bearer TOKEN`. `SORTES_TOKEN` may do everything. `SORTES_CLIENT_TOKEN` may only \
decide and reward, so give that one to your storefront's back end.
"""
_BEARER = {
    "type": "http",
    "scheme": "bearer",
    "description": "SORTES_TOKEN, or to decide and reward only, SORTES_CLIENT_TOKEN.",
}


def create_app(
    database: files.PathLike, token: str | None = None, client_token: str | None = None
) -> ASGIApp:
    """The service on an existing store. With neither token, it answers only as localhost."""
    tokens = Tokens.create(token, client_token)
    queue, registry = GroupCommitQueue(database), CollectorRegistry()
    _prepare(queue)
    registry.register(ExperimentMetrics(queue))

    api = FastAPI(
        title="Sortes",
        summary="Live experiments that send more traffic to the better arms.",
        description=_DESCRIPTION,
        version=sortes.__version__,
        # Relative, so that it holds behind a proxy that adds a prefix.
        servers=[{"url": "."}],
        redirect_slashes=False,
        # FastAPI's own pages would run scripts from the web.
        docs_url=None,
        redoc_url=None,
        responses={"4XX": {"model": schemas.Refusal}, 503: {"model": schemas.Refusal}},
        exception_handlers={SortesError: _refuse},
    )
    fast = FastRoutes(api)
    routes.add_decision_routes(fast, queue)
    routes.add_experiment_routes(fast, queue)
    add_pages(api, queue)

    @api.get("/health", tags=["Monitor"], openapi_extra={"security": []})
    async def health() -> dict[str, str]:
        """Check that the database answers. This needs no token."""
        await asyncio.to_thread(queue.names)
        return {"status": "ok"}

    @api.get("/metrics", tags=["Monitor"], response_class=Response)
    async def metrics() -> Response:
        """Read the metrics for Prometheus."""
        text = await asyncio.to_thread(generate_latest, registry)
        return Response(text, media_type=CONTENT_TYPE_LATEST)

    def openapi() -> dict[str, Any]:
        described = FastAPI.openapi(api)
        described["components"]["securitySchemes"] = {"token": _BEARER}
        return described | {"security": [{"token": []}]}

    def is_for_clients(scope: Scope) -> bool:
        route = fast.find(scope)
        return route is not None and route.name in routes.CLIENT_ROUTES

    api.openapi = openapi  # type: ignore[method-assign]
    return _WithoutRootPath(Timing(Guard(fast, tokens, is_for_clients), registry))


def serve(
    database: files.PathLike, host: str, port: int, token: str | None, client_token: str | None
) -> None:
    """Run until interrupted. Port 0 takes a free one."""
    if token is None and client_token is None and not is_loopback(host):
        raise InputError(
            f"listening on {host!r} would let other machines in; set SORTES_TOKEN to a secret first"
        )
    checks.integer("the port", port, 0, 65535)
    config = uvicorn.Config(
        _app_once_the_database_is_up(database, token, client_token),
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        limit_concurrency=MAX_CONNECTIONS,
    )
    with listen(host, port) as listener:
        shown = f"[{host}]" if ":" in host else host
        log.info("Serving on http://%s:%d", shown, listener.getsockname()[1])
        uvicorn.Server(config).run([listener])


def listen(host: str, port: int) -> socket.socket:
    family = socket.AF_INET6 if ":" in host else socket.AF_INET
    listener = socket.create_server((host, port), family=family)
    # Connections inherit this. Without uvloop, each answer would otherwise be held back for 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _app_once_the_database_is_up(database: files.PathLike, *tokens: str | None) -> ASGIApp:
    deadline = time.monotonic() + STARTUP_TIMEOUT
    try:
        return create_app(database, *tokens)
    except UnreachableError as error:
        log.warning("Waiting up to %d seconds for %s", STARTUP_TIMEOUT, error)
    while time.monotonic() < deadline:
        time.sleep(0.5)
        with suppress(UnreachableError):
            return create_app(database, *tokens)
    return create_app(database, *tokens)


def _prepare(queue: GroupCommitQueue) -> None:
    """Compile and read before the first request, not during it."""
    always_compile()
    config = new_config(2)
    aggregates = Aggregates(config)
    aggregates.add_decision(Record(1, "", 0.0, 0, 0.5, f"{config.active:x}", None, None, None))
    policy = Policy(aggregates, config)
    policy.refresh(config, 0.0)
    policy.split(config.active)
    for name in queue.names():
        try:
            queue.prepare(name)
        except SortesError as error:
            log.error("%r cannot be served, though the others can: %s", name, error)


class _WithoutRootPath:
    """Takes off the prefix under which the service is mounted, so that no layer need know of it."""

    def __init__(self, app: ASGIApp) -> None:
        self._app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        app, root = self._app, scope.get("root_path")
        if root:
            if scope["path"] == root:
                app = RedirectResponse(f"{root}/")
            scope = {**scope, "path": scope["path"].removeprefix(root), "root_path": ""}
        await app(scope, receive, send)


async def _refuse(request: Request, error: Exception) -> Response:
    return refusal(error, request.scope)
