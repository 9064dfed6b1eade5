"""The status page and the page of endpoints, with the requests that they make."""

import asyncio
from pathlib import Path
from typing import Any

from fastapi import FastAPI, Request
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from sortes.live.service import status
from sortes.live.service.group_commit import GroupCommitQueue
from sortes.live.service.routes import Name

_FILES = Path(__file__).with_name("page")
_HEADERS = {
    "Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'",
    # A browser must ask again each time, or it could mix the files of two releases.
    "Cache-Control": "no-cache",
}


class _PageFiles(StaticFiles):
    def file_response(self, *arguments: Any, **options: Any) -> Any:
        response = super().file_response(*arguments, **options)
        response.headers.update(_HEADERS)
        return response


def add_pages(api: FastAPI, queue: GroupCommitQueue) -> None:
    @api.get("/", include_in_schema=False)
    async def status_page() -> FileResponse:
        return FileResponse(_FILES / "index.html", headers=_HEADERS)

    @api.get("/docs", include_in_schema=False)
    async def api_page() -> FileResponse:
        return FileResponse(_FILES / "api.html", headers=_HEADERS)

    @api.get("/status", tags=["Monitor"])
    async def overview(request: Request) -> dict[str, Any]:
        """Read what the status page lists: each experiment's verdict. Its form may change."""
        return await asyncio.to_thread(status.overview, queue) | _about(request)

    @api.get("/experiments/{name}/status", tags=["Monitor"])
    async def details(name: Name, request: Request) -> dict[str, Any]:
        """Read what the status page shows of one experiment. Its form may change."""
        names = await asyncio.to_thread(queue.names)
        return await queue.read(name, status.details) | _about(request) | {"names": names}

    api.mount("/page", _PageFiles(directory=_FILES), name="page")


def _about(request: Request) -> dict[str, bool]:
    """The requests that the page offers to copy must send a token if this one had to."""
    return {"needs_token": "authorization" in request.headers}
