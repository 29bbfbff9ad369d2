"""All that a plugin needs to import."""

from storyloom.config import Settings
from storyloom.indexer.analysis import Analyser
from storyloom.indexer.records import BadRecord, Reader, Reading, Record, Skipped
from storyloom.plugins.hooks import hookimpl
from storyloom.plugins.jobs import Algorithm, Job, JobContext
from storyloom.plugins.routes import needs, typed

__all__ = [
    "Algorithm",
    "Analyser",
    "BadRecord",
    "Job",
    "JobContext",
    "Reader",
    "Reading",
    "Record",
    "Settings",
    "Skipped",
    "hookimpl",
    "needs",
    "typed",
]
