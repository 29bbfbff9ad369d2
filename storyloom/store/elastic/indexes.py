"""The store's indexes: their mappings, and the `_meta` that marks them as ours."""

import time
from contextlib import suppress

from storyloom.config import Config
from storyloom.errors import ConfigError, LayoutError, StoreError
from storyloom.model import GROUP_KINDS
from storyloom.store.elastic.cluster import Cluster, EngineError
from storyloom.store.elastic.connection import Json
from storyloom.store.fields import LAYOUT_VERSION, layout

FORMAT_VERSION = 1
_TRUSTED_SECONDS = 10
_KEYWORD = {"type": "keyword"}
_WORDS = {"type": "text", "analyzer": "whitespace"}
_FILTER = {"type": "keyword", "doc_values": False}
_PAYLOAD = _FILTER | {"index": False}
_VALUE = {"type": "long", "index": False}
_NUMBER = {"type": "long"}
_PAGE_FIELDS = {
    **dict.fromkeys(("id", *GROUP_KINDS), _KEYWORD),
    **dict.fromkeys(("site", "entity"), _KEYWORD | {"index": False}),
    **dict.fromkeys(("page", "analysis", "digest"), _PAYLOAD),
    **dict.fromkeys(("tags", "handled"), _FILTER),
    **dict.fromkeys(("words", "title"), _WORDS),
    **dict.fromkeys(("revision", "newest", "oldest"), _VALUE),
    **dict.fromkeys(("time", "day", "id_key", *(f"{kind}_key" for kind in GROUP_KINDS)), _NUMBER),
    "characters": _WORDS | {"index_options": "docs"},
    "live": {"type": "boolean"},
    "fences": {"type": "object", "enabled": False},
}
_RECORD_FIELDS = {"id": _KEYWORD, "shelf": _KEYWORD, "key": _PAYLOAD, "value": _PAYLOAD}


class Indexes:
    """Both are reached through aliases. They are made at first use, so a server can start first."""

    def __init__(self, cluster: Cluster, config: Config) -> None:
        self._cluster, self._settings, self._layout = cluster, config.elasticsearch, layout(config)
        self._prefix = config.elasticsearch.prefix
        self._earlier_layouts = {layout(config, version) for version in range(1, LAYOUT_VERSION)}
        self._seen: dict[str, tuple[float, Json]] = {}

    @property
    def records(self) -> str:
        return self._ready("records")[0]

    @property
    def pages(self) -> str:
        return self._ready("pages")[0]

    @property
    def outdated(self) -> bool:
        """Whether the pages were indexed by our settings, but with an earlier version's fields."""
        self._seen.pop("pages", None)
        return self._ready("pages")[1]["layout"] in self._earlier_layouts

    def require(self) -> None:
        if not self.marks(f"{self._prefix}-pages,{self._prefix}-records"):
            raise StoreError(
                f"there is no store with the prefix `{self._prefix}` in the cluster: "
                "check `elasticsearch.prefix` and `--config`"
            )

    def searchable(self, *, certainly: bool = False) -> str:
        """The pages, provided that their days and filters were indexed by our settings."""
        alias, marks = self._ready("pages")
        usable = {self._layout, *self._earlier_layouts}
        if certainly or marks["layout"] not in usable:
            self._seen.pop("pages", None)
            alias, marks = self._ready("pages")
        if marks["layout"] not in usable:
            raise LayoutError(
                f"{alias} was made with another `time_zone` or `index.filter_fields`: "
                "put them back, or run `storyloom reindex`"
            )
        return alias

    def _ready(self, kind: str) -> tuple[str, Json]:
        alias = f"{self._prefix}-{kind}"
        until, marks = self._seen.get(kind, (0, {}))
        if until < time.monotonic():
            if not (found := self.marks(alias)):
                try:
                    self.create(f"{alias}-1", kind, alias)
                except EngineError as error:
                    if error.kind != "resource_already_exists_exception":
                        raise
                found = self.marks(alias) or {f"{alias}-1": {}}
            for name, marks in found.items():
                self._check(name, marks)
            self._seen[kind] = time.monotonic() + _TRUSTED_SECONDS, marks
        return alias, marks

    def _check(self, name: str, marks: Json) -> None:
        if not self.is_ours(marks):
            raise StoreError(
                f"the index {name} is not Storyloom's: choose another `elasticsearch.prefix`"
            )
        if marks["format"] > FORMAT_VERSION:
            raise StoreError(
                f"{name} has format version {marks['format']}, and this Storyloom reads up to "
                f"{FORMAT_VERSION}. Upgrade Storyloom to open it."
            )

    def is_ours(self, marks: Json) -> bool:
        return marks.get("storyloom") == self._prefix

    def marks(self, pattern: str) -> dict[str, Json]:
        """The `_meta` of each index that a name, alias or pattern stands for."""
        found = self._cluster.call(
            "GET", f"/{pattern}/_mapping", quick=True, ignore_unavailable="true"
        )
        return {name: index["mappings"].get("_meta", {}) for name, index in found.items()}

    def create(self, name: str, kind: str, alias: str | None = None) -> None:
        body = {
            "settings": {
                "number_of_shards": self._settings.shards if kind == "pages" else 1,
                "number_of_replicas": self._settings.replicas,
                # Unless this is set, an index that nobody has searched lately stops refreshing.
                "refresh_interval": "1s",
                "max_result_window": 20_000,
                "max_inner_result_window": 1000,
            },
            "mappings": {
                "_meta": {
                    "storyloom": self._prefix,
                    "format": FORMAT_VERSION,
                    "layout": self._layout,
                },
                "dynamic": "strict",
                "properties": _PAGE_FIELDS if kind == "pages" else _RECORD_FIELDS,
            },
            "aliases": {alias: {}} if alias else {},
        }
        try:
            self._cluster.call("PUT", f"/{name}", body)
        except EngineError as error:
            if error.kind == "illegal_argument_exception" and self._is_serverless(error):
                raise ConfigError(
                    "Elastic Cloud Serverless cannot hold the store, since it forbids index "
                    "settings that Storyloom needs: use a hosted or self-managed cluster"
                ) from error
            raise

    def _is_serverless(self, refusal: EngineError) -> bool:
        if "serverless mode" in str(refusal):
            return True
        with suppress(EngineError):  # this request takes the `monitor` privilege
            return bool(
                self._cluster.call("GET", "/")["version"].get("build_flavor") == "serverless"
            )
        return False

    def remove_unused(self) -> None:
        """Superseded and failed indexes of pages. The caller holds the reindex lease."""
        found = self.marks(f"{self.pages}-*")
        for name in found.keys() - self.marks(self.pages).keys():
            if self.is_ours(found[name]):
                self._cluster.call("DELETE", f"/{name}", ignore_unavailable="true")
