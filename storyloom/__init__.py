"""News search that answers with stories on a timeline."""

from storyloom.api import Storyloom
from storyloom.config import Config
from storyloom.errors import (
    BusyError,
    ConfigError,
    InputError,
    LayoutError,
    NotFoundError,
    PluginError,
    StoreError,
    StoryloomError,
)
from storyloom.indexer.records import ReadOptions
from storyloom.indexer.report import IndexReport, Problem, Watcher
from storyloom.jobs.run_log import JobReport
from storyloom.search.results import (
    Completions,
    Hit,
    PageDetail,
    PageRow,
    ResultGroup,
    SearchResult,
    Story,
    Topic,
    Trending,
)

__all__ = [
    "BusyError",
    "Completions",
    "Config",
    "ConfigError",
    "Hit",
    "IndexReport",
    "InputError",
    "JobReport",
    "LayoutError",
    "NotFoundError",
    "PageDetail",
    "PageRow",
    "PluginError",
    "Problem",
    "ReadOptions",
    "ResultGroup",
    "SearchResult",
    "StoreError",
    "Story",
    "Storyloom",
    "StoryloomError",
    "Topic",
    "Trending",
    "Watcher",
]
