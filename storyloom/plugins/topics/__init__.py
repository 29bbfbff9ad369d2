"""The `topics` job, which links stories into long-running events."""

from typing import Annotated

from msgspec import Meta

from storyloom.plugins import Job, Settings, hookimpl
from storyloom.runtime.lazy import lazy
from storyloom.store.protocol import CLUSTERING_JOB


class TopicsSettings(Settings, frozen=True):
    similarity: Annotated[float, Meta(gt=0, lt=1)] = 0.08


@hookimpl
def register_jobs() -> list[Job]:
    return [
        Job(
            "topics",
            lazy(f"{__name__}.job", "find_topics"),
            requires=(CLUSTERING_JOB,),
            settings=TopicsSettings,
            description="links stories into topics",
            moves_pages=True,
        )
    ]
