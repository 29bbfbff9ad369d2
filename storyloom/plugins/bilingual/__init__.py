"""Chinese and English together: links between stories, search across, names and comparison."""

from functools import partial
from typing import TYPE_CHECKING, Annotated

from msgspec import Meta

from storyloom.plugins import (
    Job,
    JobContext,
    Panel,
    PluginHost,
    Settings,
    Translator,
    hookimpl,
    main_languages,
)
from storyloom.plugins.bilingual.links import story_links, topic_links
from storyloom.runtime.lazy import lazy

if TYPE_CHECKING:
    from click import Command
    from flask import Blueprint


class BilingualSettings(Settings, frozen=True):
    similarity: Annotated[float, Meta(gt=0, lt=1)] = 0.18


def _has_both(context: JobContext) -> bool:
    return len(main_languages(context.store)) > 1


def _run(context: JobContext) -> None:
    if _has_both(context):
        from storyloom.plugins.bilingual.job import link_stories

        link_stories(context)


@hookimpl
def register_jobs() -> list[Job]:
    return [
        Job(
            "bilingual",
            _run,
            requires=("stories",),
            settings=BilingualSettings,
            description="links Chinese and English stories",
            version=_has_both,
        )
    ]


@hookimpl
def register_translators(loom: PluginHost) -> list[Translator]:
    return [
        Translator(
            story_links=partial(story_links, loom.store),
            topic_links=partial(topic_links, loom.store),
            query=partial(lazy(f"{__name__}.queries", "translate_query"), loom),
            english_names=lazy(f"{__name__}.dictionary", "english_names"),
        )
    ]


@hookimpl
def register_commands() -> "list[Command]":
    from storyloom.plugins.bilingual.commands import bilingual

    return [bilingual]


@hookimpl
def register_routes(loom: PluginHost) -> "list[Blueprint]":
    from storyloom.plugins.bilingual.routes import bilingual_api

    return [bilingual_api(loom)]


@hookimpl
def register_pages(loom: PluginHost) -> "list[Blueprint]":
    from storyloom.plugins.bilingual.routes import bilingual_pages

    return [bilingual_pages(loom)]


@hookimpl
def register_panels(loom: PluginHost) -> list[Panel]:
    def if_both(subject: object) -> dict[str, object] | None:
        return {} if loom.searcher.languages.has_both() else None

    return [
        Panel("story", "linked_stories.html", if_both),
        Panel("topic", "linked_topics.html", if_both),
    ]
