"""Entities in searches, where all the names of one thing count as one."""

from collections import Counter
from collections.abc import Iterable, Mapping, Sequence

from storyloom.config import Config
from storyloom.model import Entity
from storyloom.search.results import GroupSummary, NamedEntity
from storyloom.store.entities import EntityRecord, read_entities
from storyloom.store.matching import FACET_SIZE, AnyOf, Condition, Tag
from storyloom.store.protocol import Store
from storyloom.text.lexicon import load_lexicon
from storyloom.text.scripts import fold, simplify

# The first counts are rough, so a few more entities are counted again than are shown.
_RECOUNTED = FACET_SIZE + 5


class EntityNames:
    def __init__(self, store: Store, config: Config) -> None:
        self._store, self._config = store, config

    def analysed(self, name: str) -> str:
        """A name as analysis stores it: simplified, and the first of its synonyms."""
        name = simplify(name.encode(errors="replace").decode())
        return load_lexicon(self._config.text).usual_names.get(name.lower(), name)

    def records(self, names: Iterable[str]) -> dict[str, EntityRecord]:
        analysed = {name: self.analysed(name) for name in names}
        found = read_entities(self._store, analysed.values())
        return {name: found[each] for name, each in analysed.items() if each in found}

    def condition(self, name: str) -> Condition:
        """The pages with this entity, under any of its names."""
        return self._condition(name, self.records([name]).get(name))

    def _condition(self, name: str, record: EntityRecord | None) -> Condition:
        names = record.names if record else [self.analysed(name)]
        return AnyOf(tuple(Tag("entity", key) for key in sorted(map(fold, names))))

    def facet(self, matches: Condition, rough: Mapping[str, int]) -> dict[str, int]:
        """From a store's counts of single names to exact counts of entities.

        Each is counted by the condition that its name gives as a filter, so the two are equal.
        """
        if not rough:
            return {}
        records = self.records(rough)
        sums: Counter[Condition] = Counter()
        shown: dict[Condition, str] = {}
        for name in sorted(rough, key=lambda name: (-rough[name], name)):
            record = records.get(name)
            if record and record.is_source:
                continue
            condition = self._condition(name, record)
            sums[condition] += rough[name]
            shown.setdefault(condition, record.usual_name(name) if record else name)
        top = [condition for condition, _ in sums.most_common(_RECOUNTED)]
        counts = self._store.counts(matches, top) if top else []
        return {shown[each]: count for each, count in zip(top, counts, strict=True) if count}

    def rename(self, groups: Sequence[GroupSummary]) -> None:
        """Give the groups' entities their usual names, each once, and leave out cited outlets."""
        records = read_entities(self._store, {name for group in groups for name in group.entities})
        for group in groups:
            usual: dict[object, str] = {}
            for name in group.entities:
                record = records.get(name)
                if not (record and record.is_source):
                    usual.setdefault(record or name, record.usual_name(name) if record else name)
            group.entities = list(usual.values())


def named_entities(store: Store, entities: Sequence[Entity]) -> list[NamedEntity]:
    """A page's entities as it writes them, with what the collection knows of each."""
    records = read_entities(store, [entity.name for entity in entities])
    named = []
    for entity in entities:
        record = records.get(entity.name) or EntityRecord((entity.name,), entity.kind)
        written, usual = entity.written or entity.name, record.usual_name(entity.name)
        named.append(
            NamedEntity(written, record.kind, entity.count, None if usual == written else usual)
        )
    return named
