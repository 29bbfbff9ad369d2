"""Mine each large enough topic, and again only when its pages have changed."""

from storyloom.plugins.interests.mining import mine
from storyloom.plugins.interests.records import (
    CACHE_SHELF,
    CACHE_SLOTS,
    SUMMARY_SHELF,
    Summary,
    read_summaries,
    stamp,
    thinned,
)
from storyloom.plugins.jobs import JobContext
from storyloom.store.groups import read_groups
from storyloom.store.protocol import Among


def mine_topics(context: JobContext) -> None:
    summaries = read_summaries(context.store)
    touched = {state.topic for state in context.changed}
    groups = read_groups(context.store, "topic", None if context.full else touched | set(summaries))
    context.counts["topics"] = 0
    for topic in sorted({*summaries, *groups}):
        size, known = groups[topic].size if topic in groups else 0, summaries.get(topic)
        if size < context.settings.min_pages:
            if known:
                _forget(context, topic)
        # A page that left for another topic shows only in the size of the one that it left.
        elif context.full or topic in touched or (known and known.size != size):
            _refresh(context, topic, None if context.full else known)
    # Cached answers quote pages. A first run is full, and is not told of earlier deletions.
    if context.full or any(state.deleted for state in context.changed):
        for slot in range(CACHE_SLOTS):
            context.save(str(slot), None, CACHE_SHELF)


def _refresh(context: JobContext, topic: str, known: Summary | None) -> None:
    store, settings = context.store, context.settings
    states = store.states(Among("topic", [topic]))
    if known and known.stamp == stamp(states):
        return
    states.sort(key=lambda state: (state.time or 0, state.id))
    ids = thinned([state.id for state in states], settings.max_pages)
    pages = list(store.scan(Among("id", ids)))
    mined = mine(pages, settings, context.config.zone, len(states) - len(ids))
    if mined.overview.problem:
        _forget(context, topic)
        return
    mined.overview.topic = topic
    sites = {row.site: row.pages for row in mined.overview.sites}
    context.save(topic, mined)
    context.save(
        topic, Summary(len(states), stamp(states), len(mined.labels), sites), SUMMARY_SHELF
    )
    context.counts["topics"] += 1


def _forget(context: JobContext, topic: str) -> None:
    context.save(topic, None)
    context.save(topic, None, SUMMARY_SHELF)
