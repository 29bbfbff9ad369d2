"""Routes for load balancers and Prometheus."""

from collections.abc import Iterator
from typing import Literal

from flask import Blueprint, Response
from msgspec import Struct
from prometheus_client import CONTENT_TYPE_PLAIN_0_0_4, CollectorRegistry, generate_latest
from prometheus_client.core import GaugeMetricFamily
from prometheus_client.registry import Collector

from storyloom.api import Storyloom
from storyloom.toolkit.routes import needs, typed


class Health(Struct):
    status: Literal["ok"]


class StatusCollector(Collector):
    """Read from the store at each scrape, so every worker and machine gives the same figures."""

    def __init__(self, loom: Storyloom) -> None:
        self._loom = loom

    def collect(self) -> Iterator[GaugeMetricFamily]:
        status = self._loom.admin.status()
        for name, meaning, value in (
            ("pages", "Pages in the store.", status.pages),
            ("unclustered_pages", "Pages that wait for the stories job.", status.unclustered),
            (
                "newest_page_age_seconds",
                "Since the newest page was published.",
                status.newest_page_age_seconds,
            ),
            ("warnings", "Lines that `storyloom status` warns with.", len(status.warnings)),
        ):
            yield GaugeMetricFamily(f"storyloom_{name}", meaning, value)
        success, failed, running = (
            GaugeMetricFamily(
                f"storyloom_job_{name}", meaning, labels=["plugin"]
            )  # Prometheus reserves the label `job`
            for name, meaning in (
                ("last_success_timestamp_seconds", "When the job last ended well; 0 if never."),
                ("failed", "1 if its last run failed."),
                ("running", "1 while a process holds its lease."),
            )
        )
        for job in status.jobs:
            success.add_metric([job.job], job.last_success.timestamp() if job.last_success else 0)
            failed.add_metric([job.job], any(run.status == "failed" for run in job.runs))
            running.add_metric([job.job], job.running_in is not None)
        yield from (success, failed, running)


def monitoring(loom: Storyloom) -> Blueprint:
    routes, registry = Blueprint("monitoring", __name__), CollectorRegistry()
    registry.register(StatusCollector(loom))

    @routes.get("/healthz")
    @needs("open")
    @typed(etag=False)
    def health() -> Health:
        """The process is up."""
        return Health("ok")

    @routes.get("/readyz")
    @needs("open")
    @typed(etag=False)
    def readiness() -> Health:
        """The store answers a search."""
        loom.search(story="readiness", size=1)
        return Health("ok")

    @routes.get("/metrics")
    @typed(media_types=["text/plain"], etag=False)
    def metrics() -> Response:
        """Figures for Prometheus."""
        return Response(generate_latest(registry), content_type=CONTENT_TYPE_PLAIN_0_0_4)

    return routes
