"""Prometheus metrics: this server's requests, and each experiment as the database has it."""

import functools
import time
from collections.abc import Iterator

from prometheus_client import CollectorRegistry, Histogram
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sortes.live.errors import StoreError
from sortes.live.service.group_commit import GroupCommitQueue

_BUCKETS = (0.001, 0.0025, 0.005, 0.01, 0.025, 0.05, 0.1, 0.25, 1, 10)


class Timing:
    """Middleware that times each request."""

    def __init__(self, app: ASGIApp, registry: CollectorRegistry) -> None:
        self._app = app
        seconds = Histogram(
            "sortes_request_seconds",
            "Time to answer a request",
            ["operation", "status"],
            buckets=_BUCKETS,
            registry=registry,
        )
        self._series = functools.cache(seconds.labels)

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        start = time.perf_counter()

        async def timed(message: Message) -> None:
            if message["type"] == "http.response.start":
                operation = getattr(scope.get("route"), "name", "other")
                self._series(operation, message["status"]).observe(time.perf_counter() - start)
            await send(message)

        await self._app(scope, receive, timed)


class ExperimentMetrics(Collector):
    def __init__(self, queue: GroupCommitQueue) -> None:
        self._queue = queue

    def collect(self) -> Iterator[Metric]:
        try:
            reports = [self._queue.experiment(name).report() for name in self._queue.names()]
        except StoreError:
            reports = None
        yield GaugeMetricFamily(
            "sortes_store_up", "Whether the database answers", reports is not None
        )
        for name, field, meaning, family in (
            ("decisions", "decisions", "Decisions made", CounterMetricFamily),
            ("rewards", "rewarded", "Rewards recorded", CounterMetricFamily),
            ("late_rewards", "late", "Rewards that came after the window", CounterMetricFamily),
            ("waiting", "waiting", "Decisions that do not count yet", GaugeMetricFamily),
        ):
            metric = family(f"sortes_{name}", meaning, labels=["experiment"])
            for report in reports or []:
                metric.add_metric([report.extra["name"]], report.extra[field])
            yield metric
        for field, meaning in (
            ("mean", "Posterior mean reward"),
            ("p_best", "Probability of being the best arm"),
            ("split", "Share of the traffic"),
        ):
            gauge = GaugeMetricFamily(f"sortes_arm_{field}", meaning, labels=["experiment", "arm"])
            for report in reports or []:
                for row in report.arms:
                    gauge.add_metric([report.extra["name"], str(row.arm)], getattr(row, field))
            yield gauge
