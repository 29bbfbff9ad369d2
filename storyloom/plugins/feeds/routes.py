"""The list of polled feeds, under /api/admin."""

from datetime import datetime
from typing import Annotated

from flask import Blueprint
from msgspec import Meta, Struct, convert
from msgspec.structs import asdict, replace

from storyloom.jobs.tasks import Task, queue_task
from storyloom.plugins import PluginHost, typed
from storyloom.plugins.feeds.health import PollResult
from storyloom.plugins.feeds.service import Feeds
from storyloom.plugins.feeds.subscriptions import FEEDS_JOB, MAX_MINUTES, Feed, FeedState

FeedId = Annotated[str, Meta(description="A feed's id.")]


class NewFeed(Struct, forbid_unknown_fields=True, kw_only=True):
    url: Annotated[str, Meta(examples=["https://news.example/feed.xml"])]
    full_text: bool | None = None
    every_minutes: Annotated[int, Meta(ge=1, le=MAX_MINUTES)] | None = None


class FeedChange(Struct, forbid_unknown_fields=True, kw_only=True):
    """0 minutes is the usual pace. An empty `user` removes the user name and the password."""

    url: str | None = None
    full_text: bool | None = None
    every_minutes: Annotated[int, Meta(ge=0, le=MAX_MINUTES)] | None = None
    user: Annotated[str, Meta(max_length=200)] | None = None
    password: Annotated[str, Meta(max_length=200)] | None = None


class PollRequest(Struct, forbid_unknown_fields=True, kw_only=True):
    feeds: list[str] = []


class FeedStatus(Struct):
    """A feed, without the password that its URL may hold."""

    id: str
    url: str
    title: str
    full_text: bool
    every_minutes: int | None
    entries: int
    last_success: datetime | None
    next_poll: datetime | None
    failures: int
    error: str | None
    has_password: bool
    state: FeedState
    result: PollResult


class FeedList(Struct):
    feeds: list[FeedStatus]


def _shown(feed: Feed) -> FeedStatus:
    return replace(convert(feed, FeedStatus, from_attributes=True), url=feed.shown_url)


def follow(loom: PluginHost, wanted: NewFeed) -> Feed:
    """A feed added over HTTP may be private only within `index.allowed_networks`."""
    return Feeds(loom).add(**asdict(wanted), trusted=False)


def edit(loom: PluginHost, feed_id: str, change: FeedChange) -> Feed:
    """A new URL is held to the same rule as in `follow`."""
    return Feeds(loom).edit(feed_id, **asdict(change), trusted=False)


def queue_poll(loom: PluginHost, names: list[str]) -> Task:
    Feeds(loom).make_due(names)
    return queue_task(loom.store, "run", [FEEDS_JOB], False)


def feeds_api(loom: PluginHost) -> Blueprint:
    routes = Blueprint("feeds", __name__, url_prefix="/api/admin")

    @routes.get("/feeds")
    @typed()
    def list_feeds() -> FeedList:
        """Each feed, and how its last poll went."""
        return FeedList(list(map(_shown, Feeds(loom).all())))

    @routes.post("/feeds")
    @typed()
    def add(body: NewFeed) -> FeedStatus:
        """Follow a feed, or change a known one. The schedule polls it at its next turn."""
        return _shown(follow(loom, body))

    @routes.patch("/feeds/<feed_id>")
    @typed()
    def edit_feed(feed_id: FeedId, body: FeedChange) -> FeedStatus:
        """Change what is given of a feed. A new URL gives it a new id."""
        return _shown(edit(loom, feed_id, body))

    @routes.post("/poll")
    @typed(status=202, errors=[404, 429])
    def poll(body: PollRequest) -> Task:
        """Queue a poll of these feeds, by URL or id, due or not; all by default."""
        return queue_poll(loom, body.feeds)

    @routes.delete("/feeds/<feed_id>")
    @typed()
    def remove(feed_id: FeedId) -> FeedStatus:
        """Stop polling a feed. Its pages stay."""
        return _shown(Feeds(loom).remove(feed_id))

    return routes
