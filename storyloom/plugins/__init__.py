"""All that a plugin needs to import. Each module beside this one is a built-in plugin."""

from importlib import import_module
from typing import TYPE_CHECKING

from storyloom.config import Config, Settings
from storyloom.core.base import Core
from storyloom.errors import ExpiredError, InputError, NotFoundError
from storyloom.indexer.analysis import Analyser
from storyloom.indexer.records import BadRecord, Reader, Reading, Record, Skipped
from storyloom.jobs.hooks import hookimpl
from storyloom.jobs.host import PluginHost
from storyloom.jobs.job import Algorithm, Job, JobContext
from storyloom.jobs.offers import MenuLink, Panel, Table
from storyloom.jobs.regrouping import move_pages
from storyloom.model import Analysis, Entity, Group, Page, PageState, StoredPage
from storyloom.search.languages import Translator, main_languages
from storyloom.search.request import (
    Filters,
    SearchRequest,
    check_request,
    filter_values,
    filters_of,
)
from storyloom.search.results import Counterpart, Hit, Rendering, ResultGroup
from storyloom.store.groups import follow_redirects
from storyloom.store.protocol import Among, Fence, Move, Period, Store, Undated
from storyloom.store.records import Shelf
from storyloom.toolkit.options import QUERY_SETTINGS, filter_options, joined_query
from storyloom.toolkit.routes import needs, typed
from storyloom.toolkit.terminal import (
    Session,
    counted,
    json_option,
    pass_session,
    plain,
    print_json,
)

if TYPE_CHECKING:
    from storyloom.algorithms.corpus import Corpus
    from storyloom.algorithms.matrices import Indices
    from storyloom.indexer.fetch_errors import FetchError
    from storyloom.indexer.fetching import Fetcher
    from storyloom.toolkit.requests import parameters, see_other

__all__ = [
    "QUERY_SETTINGS",
    "Algorithm",
    "Among",
    "Analyser",
    "Analysis",
    "BadRecord",
    "Config",
    "Core",
    "Corpus",
    "Counterpart",
    "Entity",
    "ExpiredError",
    "Fence",
    "FetchError",
    "Fetcher",
    "Filters",
    "Group",
    "Hit",
    "Indices",
    "InputError",
    "Job",
    "JobContext",
    "MenuLink",
    "Move",
    "NotFoundError",
    "Page",
    "PageState",
    "Panel",
    "Period",
    "PluginHost",
    "Reader",
    "Reading",
    "Record",
    "Rendering",
    "ResultGroup",
    "SearchRequest",
    "Session",
    "Settings",
    "Shelf",
    "Skipped",
    "Store",
    "StoredPage",
    "Table",
    "Translator",
    "Undated",
    "check_request",
    "counted",
    "filter_options",
    "filter_values",
    "filters_of",
    "follow_redirects",
    "hookimpl",
    "joined_query",
    "json_option",
    "main_languages",
    "move_pages",
    "needs",
    "parameters",
    "pass_session",
    "plain",
    "print_json",
    "see_other",
    "typed",
]
# These load SciPy, Flask or urllib3, which most commands never need.
_ON_DEMAND = {
    "Corpus": "algorithms.corpus",
    "FetchError": "indexer.fetch_errors",
    "Fetcher": "indexer.fetching",
    "Indices": "algorithms.matrices",
    "parameters": "toolkit.requests",
    "see_other": "toolkit.requests",
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in _ON_DEMAND:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"storyloom.{_ON_DEMAND[name]}"), name)
