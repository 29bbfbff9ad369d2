"""The route and the web page of one entity."""

from typing import Annotated

from flask import Blueprint, render_template
from msgspec import Meta

from storyloom.plugins import PluginHost, parameters, typed
from storyloom.plugins.entities.profile import EntityProfile, EntityRequest, entity_profile

Name = Annotated[str, Meta(description="Any of the entity's names.")]


def entity_api(loom: PluginHost) -> Blueprint:
    routes = Blueprint("entities", __name__, url_prefix="/api")

    @routes.get("/entities/<id:name>")
    @typed()
    def entity(name: Name, query: EntityRequest) -> EntityProfile:
        """One entity: its coverage over time, main stories, the names seen with it, and sites.

        Any of its names leads to it.
        """
        return entity_profile(loom.searcher, name, query)

    return routes


def entity_page(loom: PluginHost) -> Blueprint:
    pages = Blueprint("entity", __name__)

    @pages.get("/entity/<id:name>")
    def entity(name: str) -> str:
        query = parameters(EntityRequest, pass_unknown=True)
        profile = entity_profile(loom.searcher, name, query)
        return render_template("entity.html", query=query, entity=profile)

    return pages
