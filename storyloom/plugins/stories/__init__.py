"""The `stories` job and its algorithms."""

from storyloom.algorithms.stories.settings import LearnedSettings, TlficSettings
from storyloom.plugins import Algorithm, Job, JobContext, hookimpl
from storyloom.plugins.stories.settings import StoriesSettings
from storyloom.runtime.lazy import lazy
from storyloom.store.protocol import CLUSTERING_JOB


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
        ),
        Algorithm(
            "tlfic",
            lazy("storyloom.algorithms.stories.tlfic", "cluster"),
            TlficSettings,
            "time-enhanced clustering of entity-keyword pairs",
        ),
    ]
