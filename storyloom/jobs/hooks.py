"""The hooks. A plugin implements any of them, and may leave out arguments that it does not use."""

from typing import TYPE_CHECKING

import pluggy

from storyloom.config import Config
from storyloom.core.base import Core
from storyloom.indexer.analysis import Analyser
from storyloom.indexer.records import Reader
from storyloom.jobs.job import Algorithm, Job
from storyloom.jobs.offers import MenuLink, Panel, Table
from storyloom.search.languages import Translator

if TYPE_CHECKING:
    from click import Command
    from flask import Blueprint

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
def register_settings(config: Config) -> list[Table]:
    """Top-level tables of the config."""


@hookspec
def register_commands(config: Config) -> "list[Command]":
    """Click commands for the command line."""


@hookspec
def register_translators(loom: Core) -> list[Translator]:
    """What fills `other_languages` and `translation`, and joins names across languages."""


@hookspec
def register_routes(loom: Core) -> "list[Blueprint]":
    """Flask blueprints to serve beside the API."""


@hookspec
def register_pages(loom: Core) -> "list[Blueprint]":
    """Flask blueprints of web pages, which get signing in, checked forms and error pages."""


@hookspec
def register_menu_links(loom: Core) -> list[MenuLink]:
    """Links in the main or the admin menu."""


@hookspec
def register_panels(loom: Core) -> list[Panel]:
    """Parts of the core's pages."""
