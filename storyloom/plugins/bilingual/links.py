"""The stored links: the job's, with the editors' verdicts laid over them."""

from collections import Counter, defaultdict
from collections.abc import Collection, Iterable

from msgspec import Struct

from storyloom.plugins import Among, Shelf, Store, follow_redirects

LINKS_SHELF, _VERDICTS_SHELF, _ALL = "bilingual.links", "bilingual.verdicts", "all"
# One wrong link between stories must not tie a topic to another that it has little to do with.
_MOST_TOPICS, _SHARE_OF_BEST = 3, 0.3


class Linked(Struct, array_like=True):
    """Kept under the id of each story that the job has linked."""

    size: int  # as it was then
    others: list[str]


class Verdict(Struct):
    story: str
    other: str
    linked: bool


class Verdicts:
    """They are one record, so that both stories of a pair change at once."""

    def __init__(self, store: Store) -> None:
        self._store, self._shelf = store, Shelf(store, _VERDICTS_SHELF, list[Verdict])

    def all(self) -> list[Verdict]:
        return self._shelf.get(_ALL) or []

    def add(self, verdict: Verdict) -> None:
        self._shelf.update(_ALL, lambda old: _latest([*(old or ()), verdict]))

    def follow_merges(self) -> None:
        """Pass each verdict on to the stories that its own were merged into."""
        ids = {story for each in self.all() for story in (each.story, each.other)}
        if not ids:
            return
        gone = ids - {state.story for state in self._store.states(Among("story", ids))}
        now = {story: follow_redirects(self._store, "story", story) for story in gone}

        def followed(old: Verdict) -> Verdict:
            return Verdict(now.get(old.story, old.story), now.get(old.other, old.other), old.linked)

        self._shelf.update(_ALL, lambda old: _latest(map(followed, old or ())))


def _latest(verdicts: Iterable[Verdict]) -> list[Verdict]:
    by_pair = {frozenset((each.story, each.other)): each for each in verdicts}
    return [each for pair, each in by_pair.items() if len(pair) == 2]


def story_links(store: Store, stories: Collection[str]) -> dict[str, list[str]]:
    """For those of the stories that have any, the others, the most alike first."""
    stories = set(stories)
    records = Shelf(store, LINKS_SHELF, Linked).read(stories)
    links = {story: record.others for story, record in records.items()}
    for verdict in Verdicts(store).all():
        for story, other in ((verdict.story, verdict.other), (verdict.other, verdict.story)):
            if story in stories:
                rest = [each for each in links.get(story, ()) if each != other]
                links[story] = [other, *rest] if verdict.linked else rest
    return {story: others for story, others in links.items() if others}


def topic_links(store: Store, topics: Collection[str]) -> dict[str, list[str]]:
    """The topics that most of each one's links between stories lead to."""
    own = {state.story: state.topic for state in store.states(Among("topic", topics))}
    links = story_links(store, own)
    linked = {other for others in links.values() for other in others}
    theirs = {state.story: state.topic for state in store.states(Among("story", linked))}
    votes: defaultdict[str, Counter[str]] = defaultdict(Counter)
    for story, others in sorted(links.items()):
        votes[own[story]].update(sorted({theirs[each] for each in others if each in theirs}))
    found = {}
    for topic, counts in votes.items():
        del counts[topic]
        top = counts.most_common(_MOST_TOPICS)
        found[topic] = [other for other, count in top if count >= _SHARE_OF_BEST * top[0][1]]
    return found
