"""The `webhooks` job: send the deliveries that are due, signed as Standard Webhooks has it."""

import base64
import hmac
import logging
import time
from datetime import UTC, datetime

import msgspec
from msgspec.structs import replace

from storyloom.plugins import InputError, JobContext, ResultGroup, follow_redirects
from storyloom.plugins.changes.matching import matching_stories
from storyloom.plugins.changes.searches import (
    SECRET_PREFIX,
    Delivery,
    StoredSearch,
    announced_shelf,
    note_outcome,
    queue_shelf,
    search_shelf,
)

_LONGEST_PAUSE, _SECONDS_PER_DAY, _HITS = 3600, 86_400, 3
logger = logging.getLogger(__name__)


def send_deliveries(context: JobContext) -> None:
    context.counts |= {"sent": 0, "failed": 0}
    queue, failing = queue_shelf(context.store), set()
    deliveries = sorted(queue.read().items(), key=lambda item: (item[1].due, item[1].queued))
    for key, delivery in deliveries:
        # One failure a run for each search, so that a dead receiver does not hold up the others.
        if delivery.due > time.time() or delivery.search in failing:
            continue
        try:
            if _deliver(context, key, delivery):
                queue.write({key: None})
        except InputError as error:
            failing.add(delivery.search)
            _postpone(context, key, delivery, error)
    oldest = time.time() - context.settings.give_up_days * _SECONDS_PER_DAY
    for key, delivery in queue.read(
        [key for key, each in deliveries if each.queued < oldest]
    ).items():
        queue.write({key: None})
        note_outcome(context.store, delivery.search, "a delivery was given up", given_up=True)


def _deliver(context: JobContext, key: str, delivery: Delivery) -> bool:
    """Whether the delivery is done with, be it sent or no longer wanted."""
    store, story = context.store, None
    if not (search := search_shelf(store).get(delivery.search)):
        return True
    if delivery.story:
        announced = announced_shelf(store, delivery.search).get(delivery.story)
        store.publish()
        found = matching_stories(context.loom, search.shown.filters, [delivery.story], _HITS)
        # `changes` has yet to finish its run, or to see a merge and name the story that results.
        if announced != key or follow_redirects(store, "story", delivery.story) != delivery.story:
            return False
        if not (story := found.get(delivery.story)):
            return True
    context.outcome.fence.check()
    _post(context, search, key, _body(search, delivery, story))
    context.counts["sent"] += 1
    note_outcome(store, delivery.search, None)
    return True


def _body(search: StoredSearch, delivery: Delivery, story: ResultGroup | None) -> bytes:
    shown = search.shown
    return msgspec.json.encode(
        {
            "type": delivery.event,
            "timestamp": datetime.fromtimestamp(int(delivery.queued), UTC),
            "search": {"id": shown.id, "name": shown.name, "filters": shown.filters},
            "story": story,
        }
    )


def _post(context: JobContext, search: StoredSearch, key: str, body: bytes) -> None:
    from storyloom.plugins import Fetcher  # here, as most runs send nothing

    now, seconds = str(int(time.time())), context.settings.timeout_seconds
    secret = base64.b64decode(search.secret.removeprefix(SECRET_PREFIX))
    signature = hmac.digest(secret, f"{key}.{now}.".encode() + body, "sha256")
    headers = {
        "Content-Type": "application/json",
        "webhook-id": key,
        "webhook-timestamp": now,
        "webhook-signature": f"v1,{base64.b64encode(signature).decode()}",
    }
    fetcher = Fetcher(context.config.index.allowed_networks, seconds, seconds)
    fetcher.post(search.url or "", body, trusted=search.trusted, headers=headers)


def _postpone(context: JobContext, key: str, delivery: Delivery, error: InputError) -> None:
    pause = min(context.settings.retry_seconds * 2 ** min(delivery.attempts, 30), _LONGEST_PAUSE)
    due = time.time() + max(pause, getattr(error, "retry_after", 0))
    # One that was withdrawn meanwhile must not come back.
    queue_shelf(context.store).update(
        key, lambda old: old and replace(old, attempts=old.attempts + 1, due=due)
    )
    context.counts["failed"] += 1
    note_outcome(context.store, delivery.search, str(error))
    logger.warning("delivery %s of saved search %s failed: %s", key, delivery.search, error)
