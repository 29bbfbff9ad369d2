"""All that a plugin needs to import. Each module beside this one is a built-in plugin."""

from importlib import import_module
from typing import TYPE_CHECKING

from storyloom.config import Config, Settings
from storyloom.errors import InputError, NotFoundError
from storyloom.indexer.analysis import Analyser
from storyloom.indexer.records import BadRecord, Reader, Reading, Record, Skipped
from storyloom.jobs.hooks import hookimpl
from storyloom.jobs.host import PluginHost
from storyloom.jobs.job import Algorithm, Job, JobContext
from storyloom.jobs.offers import MenuLink, Panel, Table
from storyloom.jobs.regrouping import move_pages
from storyloom.model import Analysis, Entity, Group, Page, PageState, StoredPage
from storyloom.search.request import Filters
from storyloom.store.protocol import Among, Move, Period, Undated
from storyloom.toolkit.routes import needs, typed
from storyloom.toolkit.terminal import Session, json_option, pass_session, plain, print_json

if TYPE_CHECKING:
    from storyloom.algorithms.corpus import Corpus
    from storyloom.algorithms.matrices import Indices
    from storyloom.toolkit.requests import parameters, see_other

__all__ = [
    "Algorithm",
    "Among",
    "Analyser",
    "Analysis",
    "BadRecord",
    "Config",
    "Corpus",
    "Entity",
    "Filters",
    "Group",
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
    "Session",
    "Settings",
    "Skipped",
    "StoredPage",
    "Table",
    "Undated",
    "hookimpl",
    "json_option",
    "move_pages",
    "needs",
    "parameters",
    "pass_session",
    "plain",
    "print_json",
    "see_other",
    "typed",
]
# These load SciPy or Flask, which most commands never need.
_ON_DEMAND = {
    "Corpus": "algorithms.corpus",
    "Indices": "algorithms.matrices",
    "parameters": "toolkit.requests",
    "see_other": "toolkit.requests",
}

if not TYPE_CHECKING:  # or a type checker would accept any name

    def __getattr__(name: str) -> object:
        if name not in _ON_DEMAND:
            raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
        return getattr(import_module(f"storyloom.{_ON_DEMAND[name]}"), name)
