"""The routes that group a caller's own hits, and that correct stories."""

from functools import cache

import msgspec
from flask import Blueprint
from msgspec import Struct
from msgspec.structs import asdict

from storyloom.config import Config
from storyloom.plugins import PluginHost, needs, typed
from storyloom.plugins.stories.corrections import Corrections
from storyloom.plugins.stories.hits import MAX_BYTES, ClusterRequest, HitClusterer
from storyloom.runtime.workers import WorkerPool
from storyloom.search.results import SearchResult


class MergeRequest(Struct, forbid_unknown_fields=True, kw_only=True):
    story: str
    into: str


class MoveRequest(Struct, forbid_unknown_fields=True, kw_only=True):
    page: str
    to: str


class DetachRequest(Struct, forbid_unknown_fields=True, kw_only=True):
    page: str


class RenameRequest(Struct, forbid_unknown_fields=True, kw_only=True):
    story: str
    label: str


class Corrected(Struct):
    """If `queued`, a run is under way, and the correction takes effect when that ends."""

    story: str
    queued: bool


@cache
def _clusterer(config: bytes) -> HitClusterer:
    return HitClusterer(msgspec.json.decode(config, type=Config))


def _clustered(config: bytes, request: bytes) -> bytes:
    """JSON crosses between processes many times faster than pickled objects do."""
    return msgspec.json.encode(
        _clusterer(config)(msgspec.json.decode(request, type=ClusterRequest))
    )


def cluster_api(loom: PluginHost) -> Blueprint:
    routes = Blueprint("cluster", __name__, url_prefix="/api")
    pool, config = (
        WorkerPool(1, "clustering hits", background=True),
        msgspec.json.encode(loom.config),
    )

    @routes.post("/cluster")
    @needs("read")
    @typed(max_body_bytes=MAX_BYTES, encoded=SearchResult)
    def cluster(body: ClusterRequest) -> msgspec.Raw:
        """Group hits from any search engine into stories. Nothing is stored.

        Takes up to 2,000 hits and 10 MB. The reply has the shape of a search's.
        """
        return msgspec.Raw(pool.run(_clustered, config, msgspec.json.encode(body)))

    return routes


def corrections_api(loom: PluginHost) -> Blueprint:
    routes = Blueprint("corrections", __name__, url_prefix="/api/admin")
    editor, correcting = Corrections(loom, wait=False), typed(errors=[404, 429])
    routes.before_app_request(cache(editor.resume))  # once, for those that a stopped server left

    def corrected(story: str) -> Corrected:
        return Corrected(story, bool(editor.queued()))

    @routes.post("/corrections/merge")
    @correcting
    def merge(body: MergeRequest) -> Corrected:
        """Merge one story into another."""
        return corrected(editor.merge(**asdict(body)))

    @routes.post("/corrections/move")
    @correcting
    def move(body: MoveRequest) -> Corrected:
        """Move a page to another story."""
        return corrected(editor.move(**asdict(body)))

    @routes.post("/corrections/detach")
    @correcting
    def detach(body: DetachRequest) -> Corrected:
        """Make a page a story of its own."""
        return corrected(editor.detach(body.page))

    @routes.post("/corrections/rename")
    @correcting
    def rename(body: RenameRequest) -> Corrected:
        """Rename a story. An empty label brings back the computed one."""
        return corrected(editor.rename(**asdict(body)))

    return routes
