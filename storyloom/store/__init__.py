"""One Protocol for keeping and finding pages, and the engines behind it."""

from storyloom.config import Config
from storyloom.store.protocol import Store


def open_store(config: Config) -> Store:
    if config.elasticsearch.chosen:
        from storyloom.store.elastic.store import ElasticStore

        return ElasticStore(config)
    from storyloom.store.embedded.store import EmbeddedStore

    return EmbeddedStore(config)
