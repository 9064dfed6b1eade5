"""The status page, with the figures that it draws, and the page of endpoints."""

from pathlib import Path
from typing import Any

import numpy as np
from fastapi import FastAPI
from fastapi.responses import FileResponse
from fastapi.staticfiles import StaticFiles

from sortes.live.experiment import Experiment
from sortes.live.service.group_commit import GroupCommitQueue

_FILES = Path(__file__).with_name("page")
_HEADERS = {"Content-Security-Policy": "default-src 'self'; img-src data:; frame-ancestors 'none'"}
_ARMS_DRAWN = 8
_POINTS = 80


def add_pages(api: FastAPI, queue: GroupCommitQueue) -> None:
    @api.get("/", include_in_schema=False)
    async def status_page() -> FileResponse:
        return FileResponse(_FILES / "index.html", headers=_HEADERS)

    @api.get("/docs", include_in_schema=False)
    async def api_page() -> FileResponse:
        return FileResponse(_FILES / "api.html", headers=_HEADERS)

    @api.get("/experiments/{name}/status")
    async def status(name: str) -> dict[str, Any]:
        """The report, with the leading arms' posteriors, traffic and reward over time."""
        return await queue.read(name, _status)

    api.mount("/page", StaticFiles(directory=_FILES), name="page")


def _status(experiment: Experiment) -> dict[str, Any]:
    report, timeline = experiment.report(), experiment.timeline()
    lows, highs = report.posteriors.interval(0.999)
    leaders = np.argsort([-row.p_best for row in report.arms], kind="stable")[:_ARMS_DRAWN]
    drawn = []
    for index in sorted(leaders):
        row = report.arms[index]
        means = np.linspace(lows[index], highs[index], 0 if np.isnan(row.mean) else _POINTS)
        history = timeline["arms"].index(row.arm)
        drawn.append(
            {
                "arm": row.arm,
                "means": means.tolist(),
                "density": np.nan_to_num(report.posteriors[[index]].density(means)[0]).tolist(),
                "decisions": timeline["decisions"][history],
                "reward": timeline["reward"][history],
            }
        )
    overall = {part: np.sum(timeline[part], axis=0).tolist() for part in ("decisions", "reward")}
    periods = {"start": timeline["start"], "seconds": timeline["seconds"], **overall}
    return {"report": report.to_dict(), "drawn": drawn, "periods": periods}
