"""Typed settings, from a TOML file and the environment. `config.toml` documents each one."""

import os
import tomllib
from collections.abc import Mapping
from pathlib import Path
from typing import Annotated, Any, Literal, TypeVar
from zoneinfo import ZoneInfo, ZoneInfoNotFoundError

import msgspec
from msgspec import Meta, Struct, field

from storyloom.errors import ConfigError

ENV_PREFIX = "STORYLOOM_"
CONFIG_VARIABLE = "STORYLOOM_CONFIG"
DEFAULT_FILE = Path("config.toml")
_PATH_SETTINGS = (("data",), ("text", "dictionary"), ("text", "synonyms"))

Count = Annotated[int, Meta(ge=0)]
Positive = Annotated[int, Meta(ge=1)]
Fraction = Annotated[float, Meta(ge=0, le=1)]


class Settings(Struct, forbid_unknown_fields=True, frozen=True):
    """The base of every table of settings, a plugin's too."""


class TextSettings(Settings, frozen=True):
    segmenter: Literal["rjieba", "jieba"] = "rjieba"
    dictionary: str = ""
    synonyms: str = ""
    bundled_synonyms: bool = True


class IndexSettings(Settings, frozen=True):
    workers: Count = 0
    filter_fields: tuple[str, ...] = ()


class SearchSettings(Settings, frozen=True):
    title_boost: Annotated[float, Meta(ge=0, le=100)] = 2.0
    snippet_length: Annotated[int, Meta(ge=20, le=2000)] = 200


class ServerSettings(Settings, frozen=True):
    host: str = "127.0.0.1"
    port: Annotated[int, Meta(ge=0, le=65535)] = 8000
    workers: Count = 0
    threads: Positive = 4


class ScheduleSettings(Settings, frozen=True):
    lease_seconds: Annotated[float, Meta(ge=1)] = 20.0


class Config(Settings, frozen=True):
    data: str = "storyloom-data"
    time_zone: str = "UTC"
    plugins: tuple[str, ...] = ()
    site_aliases: dict[str, str] = {}
    text: TextSettings = field(default_factory=TextSettings)
    index: IndexSettings = field(default_factory=IndexSettings)
    search: SearchSettings = field(default_factory=SearchSettings)
    server: ServerSettings = field(default_factory=ServerSettings)
    schedule: ScheduleSettings = field(default_factory=ScheduleSettings)
    # Each plugin checks its own table against its own Settings class.
    jobs: dict[str, dict[str, Any]] = {}
    algorithms: dict[str, dict[str, Any]] = {}

    def __post_init__(self) -> None:
        try:
            ZoneInfo(self.time_zone)
        except (ZoneInfoNotFoundError, ValueError, OSError):
            raise ValueError(
                f"`time_zone` {self.time_zone!r} is not an IANA name such as 'Asia/Shanghai'"
            ) from None

    @property
    def zone(self) -> ZoneInfo:
        return ZoneInfo(self.time_zone)

    def apart(self, folder: str | Path) -> "Config":
        """The same settings for a scratch store in `folder`."""
        return msgspec.structs.replace(self, data=str(folder))


SettingsT = TypeVar("SettingsT", bound=Settings)


def check_settings(values: Mapping[str, Any], kind: type[SettingsT], origin: str) -> SettingsT:
    try:
        return msgspec.convert(values, kind)
    except msgspec.ValidationError as error:
        raise ConfigError(f"{origin}: {str(error).replace('`$.', '`')}") from None


def load_config(file: str | Path | None = None, data: str | Path | None = None) -> Config:
    """Defaults, then the file, then the environment, then `data`."""
    file = file or os.environ.get(CONFIG_VARIABLE)
    if not file and DEFAULT_FILE.is_file():
        file = DEFAULT_FILE
    values = _read_file(Path(file)) if file else {}
    config = check_settings(values, Config, str(file))
    for name, raw in sorted(os.environ.items()):
        if name.startswith(ENV_PREFIX) and name != CONFIG_VARIABLE:
            _override(values, name, raw)
            config = check_settings(values, Config, name)
    return config if data is None else msgspec.structs.replace(config, data=str(data))


def _read_file(path: Path) -> dict[str, Any]:
    try:
        values = tomllib.loads(path.read_text("utf-8-sig"))
    except (OSError, ValueError) as error:
        raise ConfigError(f"{path}: {getattr(error, 'strerror', None) or error}") from None
    for *tables, key in _PATH_SETTINGS:
        table = values.get(tables[0]) if tables else values
        if isinstance(table, dict) and isinstance(table.get(key), str) and table[key]:
            table[key] = str(path.absolute().parent / Path(table[key]).expanduser())
    return values


def _override(values: dict[str, Any], name: str, raw: str) -> None:
    *tables, key = name.removeprefix(ENV_PREFIX).lower().split("__")
    default: Any = Config()
    for table in tables:
        values, default = values.setdefault(table, {}), getattr(default, table, None)
        if not isinstance(values, dict):
            raise ConfigError(f"{name}: `{table}` is a single setting, not a table")
    default = getattr(default, key, None)
    if isinstance(default, str):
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
