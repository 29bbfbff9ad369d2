"""The route that groups a caller's own hits."""

import msgspec
from flask import Blueprint

from storyloom.api import Storyloom
from storyloom.plugins import needs, typed
from storyloom.plugins.stories.hits import MAX_BYTES, ClusterRequest, HitClusterer
from storyloom.search.results import SearchResult
from storyloom.server.sideline import Sideline


def _clustered(clusterer: HitClusterer, request: bytes) -> bytes:
    """JSON crosses between processes many times faster than pickled objects do."""
    return msgspec.json.encode(clusterer(msgspec.json.decode(request, type=ClusterRequest)))


def cluster_api(loom: Storyloom) -> Blueprint:
    routes = Blueprint("cluster", __name__, url_prefix="/api")
    sideline = Sideline(loom.config, HitClusterer, loom.config.server.threads // 2)

    @routes.post("/cluster")
    @needs("read")
    @typed(errors=[429], max_body_bytes=MAX_BYTES, encoded=SearchResult)
    def cluster(body: ClusterRequest) -> msgspec.Raw:
        """Group hits from any search engine into stories. Nothing is stored.

        Takes up to 2,000 hits and 10 MB. The reply has the shape of a search's.
        """
        with sideline.turn("other hits are being clustered"):
            return msgspec.Raw(sideline.run(_clustered, msgspec.json.encode(body)))

    return routes
