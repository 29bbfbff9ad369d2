"""News search that answers with stories on a timeline."""

from storyloom.answers.results import Brief, Milestone, Timeline
from storyloom.api import Change, Changes, SavedSearch, StoryClusterer, Storyloom
from storyloom.config import Config
from storyloom.errors import (
    BusyError,
    ConfigError,
    ExpiredError,
    InputError,
    LayoutError,
    NotFoundError,
    PluginError,
    StoreError,
    StoryloomError,
)
from storyloom.exporting.frames import to_frame
from storyloom.indexer.records import ReadOptions
from storyloom.indexer.report import IndexReport, Problem, Watcher
from storyloom.jobs.run_log import JobReport
from storyloom.search.results import (
    Completions,
    Counterpart,
    Hit,
    PageDetail,
    PageRow,
    ResultGroup,
    SearchResult,
    Story,
    Topic,
    Translation,
    Trending,
)
from storyloom.toolkit.documents import write_brief

__all__ = [
    "Brief",
    "BusyError",
    "Change",
    "Changes",
    "Completions",
    "Config",
    "ConfigError",
    "Counterpart",
    "ExpiredError",
    "Hit",
    "IndexReport",
    "InputError",
    "JobReport",
    "LayoutError",
    "Milestone",
    "NotFoundError",
    "PageDetail",
    "PageRow",
    "PluginError",
    "Problem",
    "ReadOptions",
    "ResultGroup",
    "SavedSearch",
    "SearchResult",
    "StoreError",
    "Story",
    "StoryClusterer",
    "Storyloom",
    "StoryloomError",
    "Timeline",
    "Topic",
    "Translation",
    "Trending",
    "Watcher",
    "to_frame",
    "write_brief",
]
