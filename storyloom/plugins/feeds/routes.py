"""The list of polled feeds, under /api/admin."""

from datetime import datetime
from typing import Annotated

from flask import Blueprint
from msgspec import Meta, Struct, convert
from msgspec.structs import asdict, replace

from storyloom.plugins import PluginHost, typed
from storyloom.plugins.feeds.service import Feeds
from storyloom.plugins.feeds.subscriptions import MAX_MINUTES, Feed


class NewFeed(Struct, forbid_unknown_fields=True, kw_only=True):
    url: Annotated[str, Meta(examples=["https://news.example/feed.xml"])]
    full_text: bool | None = None
    every_minutes: Annotated[int, Meta(ge=1, le=MAX_MINUTES)] | None = None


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


class FeedList(Struct):
    feeds: list[FeedStatus]


def _shown(feed: Feed) -> FeedStatus:
    return replace(convert(feed, FeedStatus, from_attributes=True), url=feed.shown_url)


def follow(loom: PluginHost, wanted: NewFeed) -> Feed:
    """A feed added over HTTP may be private only within `index.allowed_networks`."""
    return Feeds(loom).add(**asdict(wanted), trusted=False)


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

    @routes.delete("/feeds/<feed_id>")
    @typed()
    def remove(feed_id: Annotated[str, Meta(description="A feed's id.")]) -> FeedStatus:
        """Stop polling a feed. Its pages stay."""
        return _shown(Feeds(loom).remove(feed_id))

    return routes
