"""The routes that group a caller's own hits, and that correct stories."""

from functools import cache
from typing import Annotated

import msgspec
from flask import Blueprint, request
from msgspec import Meta, Struct
from werkzeug.exceptions import Conflict

from storyloom.config import Config
from storyloom.plugins import PluginHost, needs, typed
from storyloom.plugins.stories.corrections import Corrections
from storyloom.plugins.stories.history import Action, Correction, StaleError
from storyloom.plugins.stories.hit_requests import MAX_BYTES, ClusterOptions, ClusterRequest
from storyloom.plugins.stories.hits import HitClusterer
from storyloom.runtime.workers import WorkerPool
from storyloom.search.results import SearchResult

_SEEN = "The newest correction that you knew of, or 0. If the story has changed since, you get 409."


class CorrectionRequest(Struct, forbid_unknown_fields=True, kw_only=True):
    seen: Annotated[int, Meta(ge=0, description=_SEEN)] | None = None


class MergeRequest(CorrectionRequest):
    story: str
    into: str


class MoveRequest(CorrectionRequest):
    page: str
    to: str


class DetachRequest(CorrectionRequest):
    page: str


class RenameRequest(CorrectionRequest):
    story: str
    label: str


class RenameTopicRequest(CorrectionRequest):
    topic: str
    label: str


class UndoRequest(Struct, forbid_unknown_fields=True, kw_only=True):
    correction: int


class Corrected(Struct):
    """If `queued`, a run is under way, and the correction takes effect when that ends."""

    story: str  # or the topic, if that was renamed
    queued: bool
    correction: int  # its id in the list


class CorrectionList(Struct):
    corrections: list[Correction]


@cache
def _clusterer(config: bytes) -> HitClusterer:
    return HitClusterer(msgspec.json.decode(config, type=Config))


def _clustered(config: bytes, body: bytes) -> bytes:
    """JSON crosses between processes many times faster than pickled objects do."""
    return msgspec.json.encode(_clusterer(config)(msgspec.json.decode(body, type=ClusterRequest)))


def cluster_api(loom: PluginHost) -> Blueprint:
    routes = Blueprint("cluster", __name__, url_prefix="/api")
    pool, config = (
        WorkerPool(1, "clustering hits", background=True),
        msgspec.json.encode(loom.config),
    )

    @routes.post("/cluster")
    @needs("read")
    @typed(max_body_bytes=MAX_BYTES, encoded=SearchResult)
    def cluster(query: ClusterOptions, body: ClusterRequest) -> msgspec.Raw:
        """Group hits from any search engine into stories or themes. Nothing is stored.

        Takes up to 2,000 hits and 10 MB. The reply has the shape of a search's. The body may be
        an Elasticsearch or OpenSearch reply. An option in the address overrides one in the body.
        """
        given = {
            name: getattr(query, name) for name, value in request.args.items() if value.strip()
        }
        body = msgspec.structs.replace(body, **given)
        return msgspec.Raw(pool.run(_clustered, config, msgspec.json.encode(body)))

    return routes


def corrections_api(loom: PluginHost) -> Blueprint:
    routes = Blueprint("corrections", __name__, url_prefix="/api/admin")
    editor, correcting = Corrections(loom, wait=False), typed(errors=[404, 409, 429])
    routes.before_app_request(cache(editor.resume))  # once, for those that a stopped server left

    def submit(action: Action, *arguments: str, seen: int | None = None) -> Corrected:
        try:
            made = editor.submit(action, *arguments, seen=seen)
        except StaleError as error:
            raise Conflict(str(error)) from None
        return Corrected(made.result, made.state == "queued", made.id)

    @routes.get("/corrections")
    @typed()
    def history() -> CorrectionList:
        """The latest 1,000 corrections, newest first."""
        return CorrectionList(editor.history())

    @routes.post("/corrections/merge")
    @correcting
    def merge(body: MergeRequest) -> Corrected:
        """Merge one story into another."""
        return submit("merge", body.story, body.into, seen=body.seen)

    @routes.post("/corrections/move")
    @correcting
    def move(body: MoveRequest) -> Corrected:
        """Move a page to another story."""
        return submit("move", body.page, body.to, seen=body.seen)

    @routes.post("/corrections/detach")
    @correcting
    def detach(body: DetachRequest) -> Corrected:
        """Make a page and its copies a story of their own."""
        return submit("detach", body.page, seen=body.seen)

    @routes.post("/corrections/rename")
    @correcting
    def rename(body: RenameRequest) -> Corrected:
        """Rename a story. An empty label brings back the computed one."""
        return submit("rename", body.story, body.label, seen=body.seen)

    @routes.post("/corrections/rename-topic")
    @correcting
    def rename_topic(body: RenameTopicRequest) -> Corrected:
        """Rename a topic. An empty label brings back the computed one."""
        return submit("rename-topic", body.topic, body.label, seen=body.seen)

    @routes.post("/corrections/undo")
    @correcting
    def undo(body: UndoRequest) -> Corrected:
        """Undo a correction. Later ones of the same stories have to be undone first."""
        return submit("undo", str(body.correction))

    return routes
