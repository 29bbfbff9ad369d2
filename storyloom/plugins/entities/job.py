"""Count every name in the store, and record which stand for one thing."""

from storyloom.algorithms.entities import things
from storyloom.plugins import JobContext, main_languages
from storyloom.store.entities import ENTITY_SHELF, EntityRecord
from storyloom.text.scripts import fold
from storyloom.text.words import bundled_text, entries

# Counting reads every page, so a larger store waits until this share of it has changed.
_SMALL_STORE, _CHANGED_SHARE = 5000, 0.02
_UNCOUNTED = "uncounted"


def join_names(context: JobContext) -> None:
    uncounted, pages = (context.load(_UNCOUNTED) or 0) + len(context.changed), context.store.count()
    # A deleted page's names must not linger.
    urgent = context.full or any(page.deleted for page in context.changed)
    if not urgent and pages > _SMALL_STORE and uncounted < _CHANGED_SHARE * pages:
        context.save(_UNCOUNTED, uncounted)
        return
    groups = (
        entries(bundled_text("same-entities.txt")) if context.config.text.bundled_synonyms else []
    )
    has_both = len(main_languages(context.store)) > 1
    translator = context.loom.searcher.languages.translator if has_both else None
    found = things(
        (stored.analysis.entities for stored in context.store.scan()),
        [line.split(", ") for _, line in groups],
        translator.english_names if translator else None,
    )
    shared = [thing for thing in found if thing.pages > 1]
    new = {
        fold(name): EntityRecord(tuple(thing.names), thing.kind, thing.is_source)
        for thing in shared
        for name in thing.names
    }
    old = context.load_shelf(ENTITY_SHELF, EntityRecord)
    for key in old.keys() | new.keys():
        if old.get(key) != new.get(key):
            context.save(key, new.get(key), ENTITY_SHELF)
    context.save(_UNCOUNTED, None)
    context.counts["entities"] = len(shared)
