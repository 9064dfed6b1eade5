"""The service as an ASGI application, and running it."""

import asyncio
import logging
import socket

import uvicorn
from fastapi import FastAPI, Request, Response
from prometheus_client import CONTENT_TYPE_LATEST, CollectorRegistry, generate_latest
from starlette.types import ASGIApp

import sortes
from sortes.core import checks, files
from sortes.core.errors import InputError, SortesError
from sortes.live.service import routes, schemas
from sortes.live.service.auth import Guard, is_loopback
from sortes.live.service.errors import refusal
from sortes.live.service.fast_routes import Express
from sortes.live.service.group_commit import GroupCommitQueue
from sortes.live.service.metrics import ExperimentMetrics, Timing
from sortes.live.service.pages import add_pages
from sortes.posteriors.prob_best import always_compile

MAX_CONNECTIONS = 4096
_log = logging.getLogger("sortes.serve")


def create_app(database: files.PathLike, token: str | None = None) -> ASGIApp:
    """The service on an existing store. With no `token`, it answers only as localhost."""
    if token is not None and not token.strip():
        raise InputError("the token is empty")
    queue, registry = GroupCommitQueue(database), CollectorRegistry()
    # Compile before the first request, not during it.
    always_compile()
    for name in queue.names():
        queue.experiment(name).report()
    registry.register(ExperimentMetrics(queue))

    app = FastAPI(
        title="Sortes",
        summary="Live experiments. Every write is on disk before it is answered.",
        version=sortes.__version__,
        # FastAPI's own pages would run scripts from the web.
        docs_url=None,
        redoc_url=None,
        responses={"4XX": {"model": schemas.Refusal}, 503: {"model": schemas.Refusal}},
        exception_handlers={SortesError: _refuse},
    )
    routes.add_decision_routes(app, queue)
    routes.add_experiment_routes(app, queue)
    add_pages(app, queue)

    @app.get("/health")
    async def health() -> dict[str, str]:
        """200 if the database answers. Needs no token."""
        await asyncio.to_thread(queue.names)
        return {"status": "ok"}

    @app.get("/metrics", response_class=Response)
    async def metrics() -> Response:
        """For Prometheus."""
        text = await asyncio.to_thread(generate_latest, registry)
        return Response(text, media_type=CONTENT_TYPE_LATEST)

    return Timing(Guard(Express(app), token), registry)


def serve(database: files.PathLike, host: str, port: int, token: str | None) -> None:
    """Run until interrupted. Port 0 takes a free one."""
    if token is None and not is_loopback(host):
        raise InputError(
            f"listening on {host!r} would let other machines in; set SORTES_TOKEN to a secret first"
        )
    address = host, checks.integer("the port", port, 0, 65535)
    config = uvicorn.Config(
        create_app(database, token),
        log_level="warning",
        access_log=False,
        proxy_headers=False,
        server_header=False,
        ws="none",
        limit_concurrency=MAX_CONNECTIONS,
    )
    family, shown = (socket.AF_INET6, f"[{host}]") if ":" in host else (socket.AF_INET, host)
    with socket.create_server(address, family=family) as listener:
        _log.info("Serving on http://%s:%d", shown, listener.getsockname()[1])
        uvicorn.Server(config).run([listener])


async def _refuse(_: Request, error: Exception) -> Response:
    return refusal(error)
