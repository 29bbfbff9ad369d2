"""The routes and pages of links and comparisons."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from msgspec import Struct

from storyloom.plugins import PluginHost, parameters, see_other, typed
from storyloom.plugins.bilingual.service import Bilingual, CompareRequest, Comparison, StoryLinks
from storyloom.toolkit.links import Links


class LinkRequest(Struct, forbid_unknown_fields=True, kw_only=True):
    story: str
    other: str


def bilingual_api(loom: PluginHost) -> Blueprint:
    routes, service = Blueprint("bilingual", __name__, url_prefix="/api"), Bilingual(loom)

    @routes.get("/bilingual")
    @typed(errors=[404])
    def compare(query: CompareRequest) -> Comparison:
        """A topic beside those linked to it, with the stories that only one language reported."""
        return service.compare(query.topic, size=query.size)

    @routes.post("/admin/bilingual/link")
    @typed(errors=[404])
    def link(body: LinkRequest) -> StoryLinks:
        """Link two stories that tell one happening in different languages."""
        return service.link(body.story, body.other)

    @routes.post("/admin/bilingual/unlink")
    @typed(errors=[404])
    def unlink(body: LinkRequest) -> StoryLinks:
        """Remove the link between two stories, and keep later runs from making it."""
        return service.unlink(body.story, body.other)

    return routes


def bilingual_pages(loom: PluginHost) -> Blueprint:
    pages, service = Blueprint("bilingual_pages", __name__), Bilingual(loom)

    @pages.get("/bilingual")
    def compare() -> str:
        query = parameters(CompareRequest, pass_unknown=True)
        compared = service.compare(query.topic, size=query.size)
        return render_template("bilingual.html", topics=compared.topics, query=query)

    @pages.post("/admin/bilingual/<any(link, unlink):action>")
    def decide(action: str) -> ResponseReturnValue:
        change = service.link if action == "link" else service.unlink
        changed = change(request.form["story"], request.form["other"])
        return see_other(Links("").story(changed.story))

    return pages
