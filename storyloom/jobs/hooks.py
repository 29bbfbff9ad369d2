"""The hooks. A plugin implements any of them, and may leave out arguments that it does not use."""

from typing import TYPE_CHECKING

import pluggy

from storyloom.config import Config
from storyloom.indexer.analysis import Analyser
from storyloom.indexer.records import Reader
from storyloom.jobs.job import Algorithm, Job

if TYPE_CHECKING:
    from flask import Blueprint

    from storyloom.api import Storyloom

PROJECT = "storyloom"
hookspec = pluggy.HookspecMarker(PROJECT)
hookimpl = pluggy.HookimplMarker(PROJECT)

# mypy: disable-error-code="empty-body"


@hookspec
def register_readers(config: Config) -> list[Reader]:
    """Formats for `index` to read."""


@hookspec
def register_analysers(config: Config) -> list[Analyser]:
    """Steps that refine each page's terms and entities, after the built-in analysis."""


@hookspec
def register_jobs(config: Config) -> list[Job]:
    """Offline jobs for `run`."""


@hookspec
def register_algorithms(config: Config) -> list[Algorithm]:
    """Ways to group pages into stories."""


@hookspec
def register_routes(loom: "Storyloom") -> "list[Blueprint]":
    """Flask blueprints to serve beside the API."""
