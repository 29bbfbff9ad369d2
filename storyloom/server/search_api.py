"""The read-only API."""

from flask import Blueprint, Response

from storyloom.api import Storyloom
from storyloom.search.details import story_detail
from storyloom.search.request import SearchRequest, StoryRequest, TopicRequest, TrendingRequest
from storyloom.search.topics import topic_detail
from storyloom.search.trending import trending
from storyloom.server.replies import parameters, reply


def search_api(loom: Storyloom) -> Blueprint:
    routes = Blueprint("api", __name__, url_prefix="/api")

    @routes.get("/search")
    def search() -> Response:
        return reply(loom.searcher.search(parameters(SearchRequest)))

    @routes.get("/stories/<id:story_id>")
    def story(story_id: str) -> Response:
        return reply(story_detail(loom.searcher, story_id, parameters(StoryRequest)))

    @routes.get("/topics/<id:topic_id>")
    def topic(topic_id: str) -> Response:
        return reply(topic_detail(loom.searcher, topic_id, parameters(TopicRequest)))

    @routes.get("/trending")
    def trending_stories() -> Response:
        return reply(trending(loom.searcher, parameters(TrendingRequest)))

    @routes.get("/pages/<id:page_id>")
    def page(page_id: str) -> Response:
        return reply(loom.page(page_id))

    return routes
