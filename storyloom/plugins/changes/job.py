"""The `changes` job: log what became of the stories, and queue the deliveries that follow."""

import secrets
import time
from functools import partial

from msgspec import Struct

from storyloom.plugins import JobContext, PageState, Shelf, follow_redirects
from storyloom.plugins.changes.alerts import Alerts, find_alerts, save_alerts
from storyloom.plugins.changes.differences import Difference, difference
from storyloom.plugins.changes.log import STATE_SHELF, Head, Log, Seen

# More pages than this in one run start a new log, as their step would not fit in one record.
_MOST_PAGES = 100_000


class Step(Struct):
    """All that one run writes. A cluster writes only single records atomically, so this is
    stored as one before any of it is done, and the next run finishes it if this one dies."""

    head: Head
    difference: Difference
    alerts: Alerts


def log_changes(context: JobContext) -> None:
    store, fence = context.store, context.outcome.fence
    log, journal = Log(store, fence), Shelf(store, STATE_SHELF, Step, fence)

    def finish(step: Step) -> None:
        save_alerts(store, step.alerts)
        _update_snapshot(log, step.difference)
        log.append(step.head, step.difference.entries, context.settings.keep)
        journal.write({"step": None})

    if unfinished := journal.get("step"):
        finish(unfinished)
    head = log.head()
    states = _settled(context) if head else _start_anew(context, log)
    before = log.pages.read([state.id for state in states]) if head else {}
    redirect, now = partial(follow_redirects, store, "story"), int(time.time() * 1000)
    found = difference(states, before, log.sizes, redirect, now)
    store.publish()  # a client must find by search all that the log tells it of
    if head:
        new, former = [state for state in states if state.id not in before], log.pages.read
    else:
        new, former = context.outcome.handled, partial(_handled_earlier, context, found)
    alerts = find_alerts(context, found.entries, new, former)
    if head and len(states) <= _MOST_PAGES:
        if found.entries:
            journal.write({"step": (step := Step(head, found, alerts))})
            finish(step)
    else:  # with no head, a run that dies here is done again from nothing
        save_alerts(store, alerts)
        log.drop()
        _update_snapshot(log, found)
        log.publish(Head(secrets.token_hex(4)))
    context.counts |= {"stories": len(found.entries), "alerts": len(alerts.queued)}


def _update_snapshot(log: Log, found: Difference) -> None:
    log.pages.write(found.pages)
    log.sizes.write(found.sizes)


def _settled(context: JobContext) -> list[PageState]:
    """The changed pages that have their story. The others stay pending for this job.

    They are read again, since `stories` may have moved one just before it ceased to wait for it.
    """
    waiting = {state.id for state in context.store.pending("stories")}
    revisions = {state.id: state.revision for state in context.changed if state.id not in waiting}
    present = context.store.pending(context.outcome.job)
    context.outcome.handled = [each for each in present if revisions.get(each.id) == each.revision]
    return context.outcome.handled


def _start_anew(context: JobContext, log: Log) -> list[PageState]:
    """Every page that has its story, for an empty snapshot."""
    log.pages.clear()
    log.sizes.clear()
    states = context.store.states()
    settled = {state.id: state for state in _settled(context)}
    # An edited page that waits for `stories` is still in the story that it had.
    unsettled = {state.id for state in context.store.pending("stories")}
    earlier = [
        state
        for state in states
        if state.id not in settled and (state.id not in unsettled or state.story != state.id)
    ]
    return [*earlier, *settled.values()]


def _handled_earlier(context: JobContext, found: Difference, pages: list[str]) -> dict[str, Seen]:
    """Stands in for a snapshot that is missing: a page that is not pending is not new."""
    new = {state.id for state in context.outcome.handled}
    return {page: seen for page in pages if page not in new and (seen := found.pages.get(page))}
