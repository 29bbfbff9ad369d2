"""Follow feeds: the job that polls them, and the commands, routes and pages that keep the list."""

from typing import TYPE_CHECKING

from storyloom.plugins import Job, JobContext, MenuLink, Panel, PluginHost, hookimpl
from storyloom.plugins.feeds.service import Feeds
from storyloom.plugins.feeds.subscriptions import FEEDS_JOB, FeedsSettings

if TYPE_CHECKING:
    from click import Command
    from flask import Blueprint


def _poll(context: JobContext) -> None:
    feeds = Feeds(context.loom)
    report = feeds.poll(feeds.all()) if context.full else feeds.poll(feeds.due(), force=False)
    context.counts |= {"polled": report.polled, "failing": len(report.errors)}
    context.counts |= {"added": report.pages.added, "updated": report.pages.updated}


@hookimpl
def register_jobs() -> list[Job]:
    return [
        Job(
            FEEDS_JOB,
            _poll,
            settings=FeedsSettings,
            description="polls the feeds that are due",
            is_source=True,
            fills_new_store=False,
            warnings=lambda loom: Feeds(loom).warnings(),
            make_due=lambda loom: Feeds(loom).make_due(),
        )
    ]


@hookimpl
def register_commands() -> "list[Command]":
    from storyloom.plugins.feeds.commands import feeds

    return [feeds]


@hookimpl
def register_routes(loom: PluginHost) -> "list[Blueprint]":
    from storyloom.plugins.feeds.routes import feeds_api

    return [feeds_api(loom)]


@hookimpl
def register_pages(loom: PluginHost) -> "list[Blueprint]":
    from storyloom.plugins.feeds.pages import feed_pages

    return [feed_pages(loom)]


@hookimpl
def register_menu_links() -> list[MenuLink]:
    return [MenuLink("/admin/feeds", "Feeds", "admin")]


@hookimpl
def register_panels(loom: PluginHost) -> list[Panel]:
    return [
        Panel("admin", "feed_count.html", lambda _: {"feeds": Feeds(loom).all()}, aside=True),
        Panel("empty", "feed_hint.html"),
    ]
