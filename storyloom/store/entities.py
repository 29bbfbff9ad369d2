"""The records of entities: which names stand for one thing."""

from collections.abc import Iterable

import msgspec
from msgspec import Struct

from storyloom.model import EntityKind
from storyloom.store.protocol import Store
from storyloom.text.scripts import UNSPACED_RUN, fold
from storyloom.text.words import Memo

ENTITY_SHELF = "entity"


class EntityRecord(Struct, array_like=True, frozen=True, gc=False):
    """Kept under each of its names, folded as in the index. One page's name has none."""

    names: tuple[str, ...]  # the usual one first
    kind: EntityKind
    is_source: bool = False  # mostly cited for its reports, so no name to list a search or story by

    def usual_name(self, name: str) -> str:
        """The usual one in the script of `name`, so that English results get English names."""
        chinese = bool(UNSPACED_RUN.search(name))
        return next(
            (each for each in self.names if bool(UNSPACED_RUN.search(each)) == chinese), name
        )


_keys = Memo(fold)
_decoder = msgspec.json.Decoder(EntityRecord)


def read_entities(store: Store, names: Iterable[str]) -> dict[str, EntityRecord]:
    keys = {name: _keys[name] for name in names}
    records = store.records(ENTITY_SHELF, set(keys.values())) if keys else {}
    return {name: _decoder.decode(records[key]) for name, key in keys.items() if key in records}
