"""The `interests` job and routes: which site cares about which side of an event."""

from typing import TYPE_CHECKING

from storyloom.algorithms.interests.settings import InterestsSettings
from storyloom.plugins import Job, hookimpl
from storyloom.plugins.interests.records import JOB
from storyloom.runtime.lazy import lazy

if TYPE_CHECKING:
    from flask import Blueprint

    from storyloom.api import Storyloom


@hookimpl
def register_jobs() -> list[Job]:
    return [
        Job(
            JOB,
            lazy(f"{__name__}.job", "mine_topics"),
            requires=("topics",),
            settings=InterestsSettings,
            description="mines each site's interests in the larger topics",
            version=lambda context: context.config.time_zone,  # results hold days
            schedule="10m",
        )
    ]


@hookimpl
def register_routes(loom: "Storyloom") -> "list[Blueprint]":
    from storyloom.plugins.interests.routes import interests_api

    return [interests_api(loom.interests)]
