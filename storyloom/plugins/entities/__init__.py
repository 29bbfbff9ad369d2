"""Entities: the job that joins the names of one thing, and the view of one."""

from typing import TYPE_CHECKING

from storyloom.plugins import Filters, Job, Panel, PluginHost, hookimpl
from storyloom.runtime.lazy import lazy

if TYPE_CHECKING:
    from click import Command
    from flask import Blueprint


@hookimpl
def register_jobs() -> list[Job]:
    return [
        Job(
            "entities",
            lazy(f"{__name__}.job", "join_names"),
            description="joins the names that stand for one thing",
            schedule="5m",
        )
    ]


@hookimpl
def register_commands() -> "list[Command]":
    from storyloom.plugins.entities.command import entity

    return [entity]


@hookimpl
def register_routes(loom: PluginHost) -> "list[Blueprint]":
    from storyloom.plugins.entities.routes import entity_api

    return [entity_api(loom)]


@hookimpl
def register_pages(loom: PluginHost) -> "list[Blueprint]":
    from storyloom.plugins.entities.routes import entity_page

    return [entity_page(loom)]


def _chosen_entities(search: Filters) -> dict[str, object] | None:
    return {"names": search.entity} if search.entity else None


@hookimpl
def register_panels() -> list[Panel]:
    return [Panel("search", "entity_links.html", _chosen_entities)]
