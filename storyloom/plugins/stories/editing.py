"""What each correction does to the stories, and how it is undone."""

from collections.abc import Callable, Sequence
from typing import Literal

from storyloom.algorithms.corpus import Corpus
from storyloom.jobs.job import JobContext
from storyloom.jobs.naming import make_names_searchable
from storyloom.jobs.regrouping import fresh_ids
from storyloom.model import Group, PageState
from storyloom.plugins.stories.following import describe_topics, follow_topics
from storyloom.plugins.stories.history import (
    LOG_SHELF,
    UNDO_SHELF,
    Before,
    Correction,
    find,
    read_before,
)
from storyloom.plugins.stories.pins import PINS_SHELF, Pin
from storyloom.plugins.stories.saving import most_alike, save_corrected
from storyloom.plugins.stories.subjects import members, stored_page
from storyloom.store.groups import SPLITS_SHELF, follow_redirects, read_groups, redirect_shelf
from storyloom.store.names import NAMES_SHELF, TOPIC_NAMES_SHELF
from storyloom.store.protocol import Among, Move
from storyloom.store.records import decoded, raw_record

Kind = Literal["story", "topic"]
_NAMES: dict[Kind, str] = {"story": NAMES_SHELF, "topic": TOPIC_NAMES_SHELF}
_REDIRECTS = redirect_shelf("story")
_UNDONE_SHELVES = (PINS_SHELF, SPLITS_SHELF, *_NAMES.values(), *map(redirect_shelf, _NAMES))


def apply(context: JobContext, correction: Correction, history: Sequence[Correction]) -> None:
    """The correction has been described and checked."""
    edit = _Edit(context, correction, history)
    action: Callable[..., None] = getattr(edit, correction.action.replace("-", "_"))
    action(*correction.arguments)
    make_names_searchable(context)
    correction.state = "applied"
    if correction.action != "undo":
        context.save(correction.key, edit.before(), UNDO_SHELF)


class _Edit:
    def __init__(
        self, context: JobContext, correction: Correction, history: Sequence[Correction]
    ) -> None:
        self._context, self._store = context, context.store
        self._correction, self._history = correction, history
        self._pages: dict[str, tuple[str, str, str]] = {}
        # The records whose labels are to stay, where they are not the stored ones.
        self._former: dict[Kind, dict[str, Group]] = {"story": {}, "topic": {}}

    def merge(self, *_: str) -> None:
        old, target = self._correction.stories
        pages = {story: members(self._store, story) for story in (target, old)}
        self._pin([*pages[old], *pages[target]], target)
        names = self._context.load_shelf(NAMES_SHELF, str)
        larger = max(pages, key=lambda story: (len(pages[story]), story in names))
        self._context.save(target, names.get(larger), NAMES_SHELF)
        label = self._correction.labels[larger == target]
        records = read_groups(self._store, "story", [larger])
        self._former["story"][target] = records.get(larger) or Group(larger, label, 1)
        self._regroup()

    def move(self, page: str, _: str) -> None:
        target = self._correction.result
        self._pin(members(self._store, target), target)
        self._context.save(page, Pin(target, leads=False), PINS_SHELF)
        self._free_link(page)
        self._regroup()

    def detach(self, page: str) -> None:
        state = stored_page(self._store, page).state
        pages, target, moves = members(self._store, state.story), state.story, {}
        copies = {each.id for each in pages if each.reprint_of == state.reprint_of}
        leaving = copies if len(copies) < len(pages) else {page}
        rest = [each.id for each in pages if each.id not in leaving]
        pins = self._context.load_shelf(PINS_SHELF, Pin)
        named = target in self._context.load_shelf(NAMES_SHELF, str)
        # Of two pages, the one that gave the story its id keeps it.
        if len(rest) == 1 and target == page and not named:
            moves[rest[0]] = other = self._new_story(rest[0])
            if rest[0] in pins:
                self._context.save(rest[0], Pin(other, pins[rest[0]].leads), PINS_SHELF)
        elif rest:
            target = self._correction.result = self._new_story(page)
        for each in leaving:
            self._free_link(each)
            self._context.save(each, Pin(target, leads=False), PINS_SHELF)
        self._regroup(moves)

    def rename(self, _: str, label: str) -> None:
        story = self._correction.result
        self._pin(members(self._store, story), story)
        self._name("story", story, label)
        self._regroup()

    def rename_topic(self, _: str, label: str) -> None:
        topic = self._correction.result
        self._name("topic", topic, label)
        describe_topics(self._context, {topic}, self._former["topic"])

    def undo(self, number: str) -> None:
        context, undone = self._context, find(self._history, number)
        before = read_before(self._store, undone)
        undone.state = "undone"
        context.save(undone.key, undone, LOG_SHELF)
        context.save(undone.key, None, UNDO_SHELF)
        deleted = before.pages.keys() - self._store.digests(before.pages).keys()
        for shelf, records in before.records.items():
            for key in records.keys() - (deleted if shelf == PINS_SHELF else set()):
                self._restore(before, shelf, key)
        if undone.topics:
            describe_topics(context, {*undone.topics}, before.groups.get("topic", {}))
        else:
            self._send_back(undone, before)

    def _send_back(self, undone: Correction, before: Before) -> None:
        """A page that has joined since goes with the earlier page that it is most like."""

        def present(kind: Kind, group: str) -> str:
            shelf = redirect_shelf(kind)
            if group in before.records.get(shelf, {}) or not raw_record(self._store, shelf, group):
                return group
            return follow_redirects(self._store, kind, group)  # a run has merged it

        moved = {
            page: (old, topic) for page, (old, topic, new) in before.pages.items() if old != new
        }
        homes = {
            old: present("story", old)
            for old in {undone.stories[0], *(old for old, _ in moved.values())}
        }
        corpus = self._corpus({*undone.stories, *homes.values()})
        moves = {page: homes[old] for page, (old, _) in moved.items()}
        for story in {before.pages[page][2] for page in moved}:
            rows = [row for row, state in enumerate(corpus.states) if state.story == story]
            joined = [row for row in rows if corpus.states[row].id not in before.pages]
            earlier = sorted({*rows} - {*joined}, key=lambda row: corpus.states[row].id in moved)
            for row, like in most_alike(corpus, joined, earlier).items():
                if home := moves.get(corpus.states[like].id):
                    moves[corpus.states[row].id] = home
                    self._context.save(corpus.states[row].id, None, PINS_SHELF)
        revived = {*homes.values()} - {state.story for state in corpus.states}
        topics = {homes[old]: topic for old, topic in moved.values() if homes[old] in revived}
        self._former = {kind: before.groups.get(kind, {}) for kind in _NAMES}
        self._regroup(
            moves, corpus, {story: present("topic", topic) for story, topic in topics.items()}
        )
        for story in revived:  # it is not split off, but back
            self._restore(before, SPLITS_SHELF, story)
        self._correction.result = homes[undone.stories[0]]

    def _restore(self, before: Before, shelf: str, key: str) -> None:
        data = before.records.get(shelf, {}).get(key)
        self._context.outcome.records[shelf, key] = data.encode() if data else None

    def before(self) -> Before:
        """Nothing is written yet, so the store still has what this correction replaces."""
        keys: dict[str, list[str]] = {}
        for shelf, key in self._context.outcome.records:
            keys.setdefault(shelf, []).append(key)
        before = Before(self._pages)
        for shelf in keys.keys() & _UNDONE_SHELVES:
            found = self._store.records(shelf, keys[shelf])
            before.records[shelf] = {
                key: found[key].decode() if key in found else None for key in keys[shelf]
            }
        before.groups = {
            kind: read_groups(self._store, kind, keys.get(kind, [])) for kind in _NAMES
        }
        return before

    def _corpus(self, stories: set[str]) -> Corpus:
        return Corpus(self._store.scan(Among("story", stories)))

    def _regroup(
        self,
        moves: dict[str, str] | None = None,
        corpus: Corpus | None = None,
        topics: dict[str, str] | None = None,
    ) -> None:
        """Each page goes where it is pinned, or else where `moves` says, or stays."""
        context, correction = self._context, self._correction
        corpus = corpus or self._corpus({*correction.stories})
        states = corpus.states
        stories = save_corrected(context, corpus, moves or {}, self._former["story"])
        follow_topics(context, states, stories, topics or {}, self._former["topic"])
        # A move to where a page already is tells the jobs that follow of its story's new label.
        one_each = {story: state.id for state, story in zip(states, stories, strict=True)}
        context.outcome.moves += [Move(page, "story", story) for story, page in one_each.items()]
        self._pages = {
            state.id: (state.story, state.topic, story)
            for state, story in zip(states, stories, strict=True)
        }
        correction.stories = list(dict.fromkeys([*correction.stories, *stories]))

    def _pin(self, pages: list[PageState], story: str) -> None:
        pins = self._context.load_shelf(PINS_SHELF, Pin)
        for page in pages:
            self._context.save(page.id, Pin(story, pins.get(page.id, Pin(story)).leads), PINS_SHELF)

    def _name(self, kind: Kind, group: str, label: str) -> None:
        self._context.save(group, label or None, _NAMES[kind])
        for each in () if label else self._history:  # find the label that its first name replaced
            if each.action.startswith("rename") and each.result == group:
                before = read_before(self._store, each)
                was_named = before.records.get(_NAMES[kind], {}).get(group)
                if not was_named and (record := before.groups.get(kind, {}).get(group)):
                    self._former[kind][group] = record
                    return

    def _new_story(self, page: str) -> str:
        if self._free_link(page):
            return page
        return fresh_ids(self._context, "story", {0: page}, ())[0]

    def _free_link(self, page: str) -> bool:
        """If the page was once a story alone, have that story's id follow the page again."""
        if not raw_record(self._store, _REDIRECTS, page):
            return False
        merges = (
            each for each in self._history if (each.action, each.state) == ("merge", "applied")
        )
        if any(each.stories[0] == page and each.sizes[0] > 1 for each in merges) or any(
            decoded(target, str) == page for target in self._store.records(_REDIRECTS).values()
        ):
            return False
        self._context.save(page, None, _REDIRECTS)
        return True
