"""Stories: the job and its algorithms, editors' corrections, and clustering a caller's hits."""

from typing import TYPE_CHECKING

from storyloom.algorithms.stories.settings import LearnedSettings, TlficSettings
from storyloom.plugins import Algorithm, Job, JobContext, MenuLink, Panel, PluginHost, hookimpl
from storyloom.plugins.stories.settings import StoriesSettings
from storyloom.runtime.lazy import lazy
from storyloom.store.protocol import CLUSTERING_JOB

if TYPE_CHECKING:
    from click import Command
    from flask import Blueprint


def _algorithm_settings(context: JobContext) -> object:
    return context.algorithm(context.settings.algorithm).settings


@hookimpl
def register_jobs() -> list[Job]:
    return [
        Job(
            CLUSTERING_JOB,
            lazy(f"{__name__}.job", "find_stories"),
            settings=StoriesSettings,
            description="groups pages into stories",
            version=_algorithm_settings,
            moves_pages=True,
            schedule="30s",
        )
    ]


@hookimpl
def register_algorithms() -> list[Algorithm]:
    return [
        Algorithm(
            "learned",
            lazy("storyloom.algorithms.stories.learned", "cluster"),
            LearnedSettings,
            "average linkage on the verdicts of two small fitted models",
            revise=lazy("storyloom.algorithms.stories.revising", "revise"),
        ),
        Algorithm(
            "tlfic",
            lazy("storyloom.algorithms.stories.tlfic", "cluster"),
            TlficSettings,
            "time-enhanced clustering of entity-keyword pairs",
        ),
    ]


@hookimpl
def register_commands() -> "list[Command]":
    from storyloom.plugins.stories.cluster_command import cluster
    from storyloom.plugins.stories.commands import correct, evaluate

    return [cluster, correct, evaluate]


@hookimpl
def register_routes(loom: PluginHost) -> "list[Blueprint]":
    from storyloom.plugins.stories.routes import cluster_api, corrections_api

    return [cluster_api(loom), corrections_api(loom)]


@hookimpl
def register_pages(loom: PluginHost) -> "list[Blueprint]":
    from storyloom.plugins.stories.pages import correction_pages

    return [correction_pages(loom)]


@hookimpl
def register_menu_links() -> list[MenuLink]:
    return [MenuLink("/admin/corrections", "Corrections", "admin")]


@hookimpl
def register_panels() -> list[Panel]:
    return [
        Panel("story", "correct_link.html", aside=True),
        Panel("topic", "rename_topic_link.html", aside=True),
    ]
