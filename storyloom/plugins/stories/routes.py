"""The route that groups a caller's own hits."""

from functools import cache

import msgspec
from flask import Blueprint

from storyloom.api import Storyloom
from storyloom.config import Config
from storyloom.plugins import needs, typed
from storyloom.plugins.stories.hits import MAX_BYTES, ClusterRequest, HitClusterer
from storyloom.runtime.limiter import Limiter
from storyloom.runtime.workers import WorkerPool
from storyloom.search.results import SearchResult


@cache
def _clusterer(config: bytes) -> HitClusterer:
    return HitClusterer(msgspec.json.decode(config, type=Config))


def _clustered(config: bytes, request: bytes) -> bytes:
    """JSON crosses between processes many times faster than pickled objects do."""
    return msgspec.json.encode(
        _clusterer(config)(msgspec.json.decode(request, type=ClusterRequest))
    )


def cluster_api(loom: Storyloom) -> Blueprint:
    routes = Blueprint("cluster", __name__, url_prefix="/api")
    limiter = Limiter(loom.config.server.threads // 2, "other hits are being clustered")
    pool, config = (
        WorkerPool(1, "clustering hits", background=True),
        msgspec.json.encode(loom.config),
    )

    @routes.post("/cluster")
    @needs("read")
    @typed(errors=[429], max_body_bytes=MAX_BYTES, encoded=SearchResult)
    def cluster(body: ClusterRequest) -> msgspec.Raw:
        """Group hits from any search engine into stories. Nothing is stored.

        Takes up to 2,000 hits and 10 MB. The reply has the shape of a search's.
        """
        with limiter.slot():
            return msgspec.Raw(pool.run(_clustered, config, msgspec.json.encode(body)))

    return routes
