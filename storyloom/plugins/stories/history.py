"""The list of corrections, and whether one of them still fits the stories."""

from collections.abc import Sequence
from datetime import datetime
from typing import Literal

from msgspec import Struct

from storyloom.errors import InputError, NotFoundError
from storyloom.jobs.job import JobContext
from storyloom.model import Group
from storyloom.store.protocol import Store
from storyloom.store.records import decoded, raw_record

LOG_SHELF, QUEUE_SHELF, UNDO_SHELF = "corrections.log", "corrections.queue", "corrections.undo"
KEPT_CORRECTIONS = 1000
Action = Literal["merge", "move", "detach", "rename", "rename-topic", "undo"]


class StaleError(InputError):
    """The stories are no longer as the editor saw them."""


class Correction(Struct):
    id: int
    action: Action
    arguments: list[str]  # those of the command
    made: datetime
    state: Literal["queued", "applied", "undone", "refused"] = "queued"
    result: str = ""  # the story or topic that it leads to
    labels: list[str] = []  # of the pages, stories or topic concerned, when it was made
    sizes: list[int] = []  # likewise
    stories: list[str] = []  # all that it concerns, before and after
    topics: list[str] = []
    seen: int | None = None  # the newest correction that its editor knew of
    error: str | None = None  # why it was refused, after it had been queued

    @property
    def key(self) -> str:
        return record_key(self.id)

    def overlaps(self, other: "Correction") -> bool:
        return bool({*self.stories} & {*other.stories} or {*self.topics} & {*other.topics})


class Before(Struct):
    """What a correction changed, to undo it by."""

    # Each page of its stories: the story and topic that it had, and the story that it got.
    pages: dict[str, tuple[str, str, str]] = {}
    records: dict[str, dict[str, str | None]] = {}  # JSON, by shelf and key
    groups: dict[str, dict[str, Group]] = {}  # by kind and id


def record_key(correction: int) -> str:
    return f"{correction:010}"


def read_shelf(store: Store, shelf: str) -> list[Correction]:
    """Oldest first."""
    return [decoded(data, Correction) for _, data in sorted(store.records(shelf).items())]


def read_history(store: Store) -> list[Correction]:
    """Newest first. The queue is read first, so one that is applied meanwhile is not missed."""
    found = {
        each.id: each for shelf in (QUEUE_SHELF, LOG_SHELF) for each in read_shelf(store, shelf)
    }
    return [found[number] for number in sorted(found, reverse=True)]


def read_before(store: Store, correction: Correction) -> Before:
    return decoded(raw_record(store, UNDO_SHELF, correction.key), Before)


def find(history: Sequence[Correction], wanted: str) -> Correction:
    for each in history:
        if str(each.id) == wanted:
            return each
    raise NotFoundError(f"no correction has the id {wanted}")


def in_force(history: Sequence[Correction]) -> list[Correction]:
    """Those that hold once the queue is worked off."""
    live = [each for each in history if each.state in ("queued", "applied")]
    undone = {each.arguments[0] for each in live if each.action == "undo"}
    return [each for each in live if each.action != "undo" and str(each.id) not in undone]


def undo_first(correction: Correction, standing: Sequence[Correction]) -> Correction | None:
    """The newest of the `standing` corrections that was built on this one."""
    later = (each for each in standing if each.id > correction.id and each.overlaps(correction))
    return next(later, None)


def check(correction: Correction, history: Sequence[Correction]) -> None:
    """Refuse a correction that others, which its editor did not know of, have overtaken."""
    ahead = [each for each in history if each.state != "queued" or each.id < correction.id]
    standing = in_force(ahead)
    if correction.action == "undo":
        undone = find(ahead, correction.arguments[0])
        if undone not in standing:
            raise StaleError(f"correction {undone.id} is not in force, so it cannot be undone")
        if later := undo_first(undone, standing):
            raise StaleError(f"undo correction {later.id} first: it changed the same story")
    elif correction.seen is not None:
        for each in ahead:
            if each.id > correction.seen and each.state != "refused" and each.overlaps(correction):
                raise StaleError(f"correction {each.id} has changed the story since you saw it")
        for each in standing:
            merging = (each.action, each.state) == ("merge", "queued")
            if merging and each.stories[0] in correction.stories:
                raise StaleError(f"correction {each.id} is about to merge the story into another")


def log(context: JobContext, correction: Correction, history: Sequence[Correction]) -> None:
    """Take it off the queue, and forget the oldest corrections."""
    context.save(correction.key, correction, LOG_SHELF)
    context.save(correction.key, None, QUEUE_SHELF)
    for old in history[KEPT_CORRECTIONS:]:
        for shelf in (LOG_SHELF, UNDO_SHELF):
            context.save(old.key, None, shelf)


def forget_deleted(context: JobContext) -> None:
    """Labels go with a deleted page, since they may quote it."""
    gone = [state for state in context.changed if state.deleted]
    stories, topics = {state.story for state in gone}, {state.topic for state in gone}
    for each in read_shelf(context.store, LOG_SHELF) if gone else ():
        if each.labels and (stories & {*each.stories} or topics & {*each.topics}):
            before = read_before(context.store, each)
            each.labels, before.groups = [], {}
            context.save(each.key, each, LOG_SHELF)
            context.save(each.key, before, UNDO_SHELF)
