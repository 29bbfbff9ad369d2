"""What is new: the log of changes to stories, saved searches and their webhooks.

It imports only from `storyloom.plugins`, as a plugin from outside would.
"""

import secrets
from typing import TYPE_CHECKING

from storyloom.plugins import Job, JobContext, MenuLink, Panel, PluginHost, Shelf, hookimpl
from storyloom.plugins.changes.job import log_changes
from storyloom.plugins.changes.log import SHELVES, STATE_SHELF
from storyloom.plugins.changes.searches import Searches
from storyloom.plugins.changes.sending import send_deliveries
from storyloom.plugins.changes.settings import (
    CHANGES_JOB,
    WEBHOOKS_JOB,
    ChangesSettings,
    WebhooksSettings,
)

if TYPE_CHECKING:
    from click import Command
    from flask import Blueprint


def _version(context: JobContext) -> object:
    """A restore removes this record, so that the job then runs though no page is pending."""
    return Shelf(context.store, STATE_SHELF, str).update(
        "version", lambda old: old or secrets.token_hex(4)
    )


@hookimpl
def register_jobs() -> list[Job]:
    return [
        Job(
            CHANGES_JOB,
            log_changes,
            requires=("stories",),
            settings=ChangesSettings,
            description="logs the stories that were born, grew, merged or went",
            version=_version,
            schedule="30s",
            caches=SHELVES,
        ),
        Job(
            WEBHOOKS_JOB,
            send_deliveries,
            requires=(CHANGES_JOB,),
            settings=WebhooksSettings,
            description="sends the webhooks of saved searches",
            is_source=True,  # so that it runs, and retries, when no page has changed
            fills_new_store=False,
            schedule="15s",
            warnings=lambda loom: Searches(loom).warnings(),
        ),
    ]


@hookimpl
def register_commands() -> "list[Command]":
    from storyloom.plugins.changes.commands import changes, searches

    return [changes, searches]


@hookimpl
def register_routes(loom: PluginHost) -> "list[Blueprint]":
    from storyloom.plugins.changes.routes import changes_api

    return [changes_api(loom)]


@hookimpl
def register_pages(loom: PluginHost) -> "list[Blueprint]":
    from storyloom.plugins.changes.pages import search_pages

    return [search_pages(loom)]


@hookimpl
def register_menu_links() -> list[MenuLink]:
    return [MenuLink("/admin/searches", "Saved searches", "admin")]


@hookimpl
def register_panels() -> list[Panel]:
    return [Panel("search", "save_search_link.html", aside=True)]
