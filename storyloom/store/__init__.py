"""One Protocol for keeping and finding pages, and the engines behind it."""

from storyloom.config import Config
from storyloom.store.protocol import Store


def open_store(config: Config, *, create: bool = True) -> Store:
    """Without `create`, a store that is not there is a `StoreError`, and nothing is made."""
    if config.elasticsearch.chosen:
        from storyloom.store.elastic.store import ElasticStore

        return ElasticStore(config, create)
    from storyloom.store.embedded.store import EmbeddedStore

    return EmbeddedStore(config, create)
