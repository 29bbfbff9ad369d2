"""All that a plugin needs to import."""

from storyloom.config import Settings
from storyloom.indexer.analysis import Analyser
from storyloom.indexer.records import BadRecord, Reader, Reading, Record, Skipped
from storyloom.jobs.hooks import hookimpl
from storyloom.jobs.job import Algorithm, Job, JobContext
from storyloom.toolkit.routes import needs, typed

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
