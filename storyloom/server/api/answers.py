"""Routes that say what happened."""

from typing import Annotated, Literal

from flask import Blueprint, Response
from msgspec import Meta

from storyloom.answers.briefs import brief
from storyloom.answers.results import BriefRequest, Timeline, TimelineRequest
from storyloom.answers.timelines import timeline
from storyloom.api import Storyloom
from storyloom.server.http.replies import reply
from storyloom.toolkit.documents import POLICY, write_brief
from storyloom.toolkit.routes import typed

_MEDIA_TYPES = {"markdown": "text/markdown", "html": "text/html", "json": "application/json"}


class DocumentRequest(BriefRequest, kw_only=True):
    format: Annotated[
        Literal["markdown", "html", "json"], Meta(description="The kind of document.")
    ] = "markdown"


def answers_api(loom: Storyloom) -> Blueprint:
    routes = Blueprint("answers", __name__, url_prefix="/api")

    @routes.get("/timeline")
    @typed()
    def days_that_mattered(query: TimelineRequest) -> Timeline:
        """The days that mattered for a search, each with what happened and its source.

        They are in order of time. `day` is when it happened, which may be before any report.
        """
        return timeline(loom.searcher, query)

    @routes.get("/brief")
    @typed(media_types=list(_MEDIA_TYPES.values()), errors=[404])
    def document(query: DocumentRequest) -> Response:
        """One document with a search's timeline, its main stories, and who had each first."""
        found = brief(loom.searcher, query)
        if query.format == "json":
            return reply(found)
        response = Response(write_brief(found, query.format), mimetype=_MEDIA_TYPES[query.format])
        response.headers["Content-Security-Policy"] = POLICY
        return response

    return routes
