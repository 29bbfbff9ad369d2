"""Typed settings, from a TOML file and the environment. `config.toml` documents each one."""

import os
import tomllib
from collections.abc import Mapping
from ipaddress import ip_network
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
from msgspec import Meta, Struct, field

from storyloom.errors import ConfigError

ENV_PREFIX = "STORYLOOM_"
CONFIG_VARIABLE = "STORYLOOM_CONFIG"
DEFAULT_FILE = Path("config.toml")
_PATH_SETTINGS = (
    ("data",),
    ("plugin_folder",),
    ("text", "dictionary"),
    ("text", "synonyms"),
    ("elasticsearch", "ca_file"),
)
SECRETS = ("admin_token", "read_token", "password", "api_key")

SettingsT = TypeVar("SettingsT")
Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Fraction = Annotated[float, Meta(ge=0, le=1)]


class Settings(Struct, forbid_unknown_fields=True, frozen=True):
    """The base of every table of settings, a plugin's too."""

    def __repr__(self) -> str:
        shown = (
            f"{name}={getattr(self, name)!r}"
            for name in self.__struct_fields__
            if name not in (*SECRETS, "tables")  # a plugin's table may hold secrets
        )
        return f"{type(self).__name__}({', '.join(shown)})"


class TextSettings(Settings, frozen=True):
    segmenter: Literal["rjieba", "jieba"] = "rjieba"
    dictionary: str = ""
    synonyms: str = ""
    bundled_synonyms: bool = True


class IndexSettings(Settings, frozen=True):
    workers: Count = 0
    filter_fields: tuple[str, ...] = ()
    retention_days: Count = 0
    allowed_networks: tuple[str, ...] = ()

    def __post_init__(self) -> None:
        for network in self.allowed_networks:
            ip_network(network, strict=False)


class SearchSettings(Settings, frozen=True):
    title_boost: Annotated[float, Meta(ge=0, le=100)] = 2.0
    snippet_length: Annotated[int, Meta(ge=20, le=2000)] = 200


class ServerSettings(Settings, frozen=True):
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 8000
    workers: Count = 0
    threads: Positive = 4
    request_seconds: Annotated[float, Meta(gt=0)] = 10.0
    background_seconds: Annotated[float, Meta(gt=0, le=86_400)] = 120.0
    allowed_hosts: tuple[str, ...] = ()
    cors_origins: tuple[str, ...] = ()
    log_level: Literal["debug", "info", "warning", "error"] = "info"
    admin_token: str = ""
    read_token: str = ""


class ClusterSettings(Settings, frozen=True):
    """How to reach an Elasticsearch or OpenSearch cluster."""

    url: str = ""
    cloud_id: str = ""
    client: Literal["elasticsearch", "opensearch"] = "elasticsearch"
    ca_file: str = ""
    username: str = ""
    password: str = ""
    api_key: str = ""

    def __post_init__(self) -> None:
        if "@" in self.url:
            raise ValueError(
                "`url` may hold no password: set `username`, and `password` in the environment"
            )
        if self.url and self.cloud_id:
            raise ValueError("give `url` or `cloud_id`, not both")

    @property
    def chosen(self) -> bool:
        return bool(self.url or self.cloud_id)


class ElasticsearchSettings(ClusterSettings, frozen=True):
    prefix: Annotated[str, Meta(pattern=r"^[a-z0-9][a-z0-9_-]{0,99}$")] = "storyloom"
    shards: Positive = 1
    replicas: Count = 1
    search_seconds: Annotated[float, Meta(gt=0)] = 5.0


class ScheduleSettings(Settings, frozen=True):
    enabled: bool = True
    jobs: dict[str, str] = {}
    lease_seconds: Annotated[float, Meta(ge=1)] = 20.0


class Config(Settings, frozen=True):
    data: str = "storyloom-data"
    time_zone: str = "UTC"
    plugins: tuple[str, ...] = ()
    plugin_folder: str = ""
    disabled_plugins: tuple[str, ...] = ()
    site_aliases: dict[str, str] = {}
    site_time_zones: dict[str, str] = {}
    text: TextSettings = field(default_factory=TextSettings)
    index: IndexSettings = field(default_factory=IndexSettings)
    search: SearchSettings = field(default_factory=SearchSettings)
    server: ServerSettings = field(default_factory=ServerSettings)
    schedule: ScheduleSettings = field(default_factory=ScheduleSettings)
    elasticsearch: ElasticsearchSettings = field(default_factory=ElasticsearchSettings)
    # Each plugin checks its own table against its own Settings class.
    jobs: dict[str, dict[str, Any]] = {}
    algorithms: dict[str, dict[str, Any]] = {}
    # The file's other top-level tables, each of which some plugin must claim.
    tables: dict[str, dict[str, Any]] = {}

    def __post_init__(self) -> None:
        zones = {f"site_time_zones.{site}": zone for site, zone in self.site_time_zones.items()}
        for setting, zone in {"time_zone": self.time_zone, **zones}.items():
            try:
                ZoneInfo(zone)
            except (ZoneInfoNotFoundError, ValueError, OSError):
                raise ValueError(
                    f"`{setting}` {zone!r} is not an IANA name such as 'Asia/Shanghai'"
                ) from None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    @property
    def store_name(self) -> str:
        """For a message."""
        cluster = self.elasticsearch
        if cluster.chosen:
            return f"{cluster.prefix}-* at {cluster.url or 'the Cloud deployment'}"
        return str(Path(self.data).absolute())

    def for_scratch_store(self, folder: str | Path) -> "Config":
        """The same settings for a scratch store in `folder`."""
        return msgspec.structs.replace(
            self,
            data=str(folder),
            elasticsearch=ElasticsearchSettings(),
            index=msgspec.structs.replace(self.index, retention_days=0),
        )

    def job_settings(self, job: str, kind: type[SettingsT]) -> SettingsT:
        return check_settings(self.jobs.get(job, {}), kind, f"`jobs.{job}`")

    def table(self, name: str, kind: type[SettingsT]) -> SettingsT:
        return check_settings(self.tables.get(name, {}), kind, f"`{name}`")


def check_settings(values: Mapping[str, Any], kind: type[SettingsT], origin: str) -> SettingsT:
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        raise ConfigError(f"{origin}: {str(error).replace('`$.', '`')}") from None


def check_config(values: Mapping[str, Any], origin: str) -> Config:
    """Tables that the core does not know are kept for the plugins."""
    known = Config.__struct_fields__
    tables = {key: each for key, each in values.items() if key not in known and type(each) is dict}
    own = {key: each for key, each in values.items() if key not in tables}
    return check_settings(own | {"tables": tables}, Config, origin)


def load_config(file: str | Path | None = None, data: str | Path | None = None) -> Config:
    """Defaults, then the file, then the environment, then `data`."""
    file = file or os.environ.get(CONFIG_VARIABLE)
    if not file and DEFAULT_FILE.is_file():
        file = DEFAULT_FILE
    values = _read_file(Path(file)) if file else {}
    config = check_config(values, str(file))
    names = sorted(
        name for name in os.environ if name.startswith(ENV_PREFIX) and name != CONFIG_VARIABLE
    )
    for name in names:
        _override(values, name, os.environ[name])
        config = check_config(values, name)
    return config if data is None else msgspec.structs.replace(config, data=str(data))


def _read_file(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ConfigError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    _refuse_secrets(path, values, ())
    values["plugin_folder"] = values.get("plugin_folder") or "."
    for *tables, key in _PATH_SETTINGS:
        table = values.get(tables[0]) if tables else values
        if isinstance(table, dict) and isinstance(table.get(key), str) and table[key]:
            table[key] = str(path.absolute().parent / Path(table[key]).expanduser())
    return values


def _refuse_secrets(path: Path, table: dict[str, Any], place: tuple[str, ...]) -> None:
    for key, value in table.items():
        if isinstance(value, dict) and key not in ("query", "fields", "jobs", "algorithms"):
            _refuse_secrets(path, value, (*place, key))
        elif key in SECRETS and value:
            variable = ENV_PREFIX + "__".join((*place, key)).upper()
            raise ConfigError(f"{path}: `{key}` is a secret, so set {variable} instead")


def _override(values: dict[str, Any], name: str, raw: str) -> None:
    *tables, key = name.removeprefix(ENV_PREFIX).lower().split("__")
    default: Any = Config()
    for table in tables:
        values, default = values.setdefault(table, {}), getattr(default, table, None)
        if not isinstance(values, dict):
            raise ConfigError(f"{name}: `{table}` is a single setting, not a table")
    default = getattr(default, key, None)
    if isinstance(default, str) or key in (*SECRETS, "username"):
        values[key] = raw
    elif isinstance(default, tuple) and not raw.lstrip().startswith("["):
        values[key] = [item.strip() for item in raw.split(",") if item.strip()]
    else:
        values[key] = _toml_value(raw)


def _toml_value(raw: str) -> Any:
    try:
        return tomllib.loads(f"value = {raw}")["value"]
    except tomllib.TOMLDecodeError:
        return raw
