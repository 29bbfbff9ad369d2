"""The names that editors gave to stories and topics."""

from hashlib import blake2b

import msgspec
from msgspec import Struct

from storyloom.store.protocol import Store
from storyloom.store.records import decoded, raw_record

NAMES_SHELF, TOPIC_NAMES_SHELF = "corrections.names", "corrections.topic-names"
# A copy of both in one record, and its digest, since a search cannot afford to read whole shelves.
_COPY_SHELF, _COPY, _DIGEST = "corrections.searched", "names", "digest"


class Names(Struct):
    stories: dict[str, str] = {}
    topics: dict[str, str] = {}

    def encoded(self) -> bytes:
        return msgspec.json.encode(self, order="sorted")

    def digest(self) -> bytes:
        return msgspec.json.encode(blake2b(self.encoded(), digest_size=12).hexdigest())

    def records(self) -> dict[tuple[str, str], bytes | None]:
        return {(_COPY_SHELF, _COPY): self.encoded(), (_COPY_SHELF, _DIGEST): self.digest()}


def names_digest(store: Store) -> bytes | None:
    """None until a run or a correction has made the copy."""
    return raw_record(store, _COPY_SHELF, _DIGEST)


def read_names(store: Store) -> Names:
    if copy := raw_record(store, _COPY_SHELF, _COPY):
        return decoded(copy, Names)
    return Names({story: decoded(name, str) for story, name in store.records(NAMES_SHELF).items()})
