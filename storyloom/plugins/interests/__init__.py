"""Which site cares about which side of an event: the job, and all that shows its results."""

from typing import TYPE_CHECKING

from storyloom.algorithms.interests.settings import InterestsSettings
from storyloom.plugins import Job, Panel, PluginHost, hookimpl
from storyloom.plugins.interests.records import CACHE_SHELF, JOB, PROGRESS_SHELF
from storyloom.runtime.lazy import lazy

if TYPE_CHECKING:
    from click import Command
    from flask import Blueprint

# Raising this has every topic mined again.
_RESULTS_VERSION = 2


@hookimpl
def register_jobs() -> list[Job]:
    return [
        Job(
            JOB,
            lazy(f"{__name__}.job", "mine_topics"),
            requires=("topics", "stories"),
            settings=InterestsSettings,
            description="mines each site's interests in the larger topics",
            version=lambda context: (
                _RESULTS_VERSION,
                context.config.time_zone,
            ),  # results hold days
            schedule="10m",
            caches=(CACHE_SHELF, PROGRESS_SHELF),
        )
    ]


@hookimpl
def register_commands() -> "list[Command]":
    from storyloom.plugins.interests.commands import interests

    return [interests]


@hookimpl
def register_routes(loom: PluginHost) -> "list[Blueprint]":
    from storyloom.plugins.interests.routes import interests_api
    from storyloom.plugins.interests.service import Interests

    return [interests_api(Interests(loom))]


@hookimpl
def register_pages(loom: PluginHost) -> "list[Blueprint]":
    from storyloom.plugins.interests.pages import coverage_pages

    return [coverage_pages(loom)]


@hookimpl
def register_panels(loom: PluginHost) -> list[Panel]:
    from storyloom.plugins.interests.pages import panels

    return panels(loom)
