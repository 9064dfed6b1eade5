"""Prometheus metrics: this server's requests, and each experiment as the database has it."""

import functools
import time
from collections.abc import Iterator
from contextlib import suppress

from prometheus_client import CollectorRegistry, Histogram
from prometheus_client.core import CounterMetricFamily, GaugeMetricFamily, Metric
from prometheus_client.registry import Collector
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from sortes.core.errors import SortesError
from sortes.live.errors import StoreError
from sortes.live.service.group_commit import GroupCommitQueue

_LABELS = ("experiment", "arm")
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
        names, reports = None, {}
        with suppress(StoreError):
            names = self._queue.names()
        yield GaugeMetricFamily(
            "sortes_store_up", "Whether the database answers", names is not None
        )
        up = GaugeMetricFamily("sortes_experiment_up", "Whether it can be read", labels=_LABELS[:1])
        for name in names or []:
            with suppress(SortesError):
                reports[name] = self._queue.experiment(name).report()
            up.add_metric([name], name in reports)
        yield up
        for series, field, meaning, family in (
            ("decisions", "decisions", "Decisions made", CounterMetricFamily),
            ("rewards", "rewarded", "Rewards recorded", CounterMetricFamily),
            ("late_rewards", "late", "Rewards that came after the window", CounterMetricFamily),
            ("waiting", "waiting", "Decisions that do not count yet", GaugeMetricFamily),
        ):
            metric = family(f"sortes_{series}", meaning, labels=_LABELS[:1])
            for name, report in reports.items():
                metric.add_metric([name], report.extra[field])
            yield metric
        for field, meaning in (
            ("mean", "Posterior mean reward"),
            ("p_best", "Probability of being the best arm"),
            ("split", "Share of the traffic"),
        ):
            gauge = GaugeMetricFamily(f"sortes_arm_{field}", meaning, labels=_LABELS)
            for name, report in reports.items():
                for row in report.arms:
                    gauge.add_metric([name, str(row.arm)], getattr(row, field))
            yield gauge
