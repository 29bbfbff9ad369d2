"""The read-only interests API."""

from flask import Blueprint, Response

from storyloom.plugins.interests.requests import (
    PagesRequest,
    RankingRequest,
    Scope,
    TimelineRequest,
    TopicsRequest,
)
from storyloom.plugins.interests.service import Interests
from storyloom.server.replies import parameters, reply


def interests_api(interests: Interests) -> Blueprint:
    routes = Blueprint("interests", __name__, url_prefix="/api")

    @routes.get("/interests")
    def overview() -> Response:
        return reply(interests.overview(parameters(Scope)))

    @routes.get("/interests/timeline")
    def timeline() -> Response:
        return reply(interests.timeline(parameters(TimelineRequest)))

    @routes.get("/interests/ranking")
    def ranking() -> Response:
        return reply(interests.ranking(parameters(RankingRequest)))

    @routes.get("/interests/pages")
    def pages() -> Response:
        return reply(interests.pages(parameters(PagesRequest)))

    @routes.get("/interests/outliers")
    def outliers() -> Response:
        return reply(interests.outliers(parameters(Scope)))

    @routes.get("/interests/keywords")
    def keywords() -> Response:
        return reply(interests.keywords(parameters(Scope)))

    @routes.get("/interests/topics")
    def topics() -> Response:
        return reply(interests.topics(parameters(TopicsRequest)))

    @routes.get("/interests/sites/<id:site>")
    def site(site: str) -> Response:
        return reply(interests.site(site, parameters(Scope)))

    @routes.get("/interests/profiles/<id:site>")
    def profile(site: str) -> Response:
        return reply(interests.profile(site, parameters(TopicsRequest)))

    return routes
