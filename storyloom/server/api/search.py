"""The read-only API."""

from flask import Blueprint

from storyloom.answers.summaries import whole_story, whole_topic
from storyloom.api import Storyloom
from storyloom.search.completion import complete
from storyloom.search.request import (
    SearchRequest,
    StoryRequest,
    SuggestRequest,
    TopicRequest,
    TrendingRequest,
)
from storyloom.search.results import Completions, PageDetail, SearchResult, Story, Topic, Trending
from storyloom.search.suggestions import search_and_suggest
from storyloom.search.trending import trending
from storyloom.toolkit.routes import typed


def search_api(loom: Storyloom) -> Blueprint:
    routes = Blueprint("search", __name__, url_prefix="/api")

    @routes.get("/search")
    @typed(etag=False)  # `took_ms` makes every reply differ
    def search(query: SearchRequest) -> SearchResult:
        """Search, and get stories on a timeline.

        Counts and timelines cover every match. `page` x `size` and `size` x `hits` may each be at
        most 10,000. `meta.NAME=value` filters on a field in `index.filter_fields`.
        `suggestion` is null, or a query with a typo mended or a question cut to its subject.
        `translation` is null, or the query in the other language, whose pages `across` includes.
        """
        return search_and_suggest(loom.searcher, query)

    @routes.get("/suggest")
    @typed()
    def suggest(query: SuggestRequest) -> Completions:
        """Complete the name of a person, place or organisation as it is typed."""
        return complete(loom.searcher, query)

    @routes.get("/stories/<id:story_id>")
    @typed()
    def story(story_id: str, query: StoryRequest) -> Story:
        """One story with its summary, its sites' first reports and its pages.

        The id of a merged story, or of a page, leads to the present story.
        """
        return whole_story(loom.searcher, story_id, query)

    @routes.get("/topics/<id:topic_id>")
    @typed()
    def topic(topic_id: str, query: TopicRequest) -> Topic:
        """One topic with its summary, milestones and stories."""
        return whole_topic(loom.searcher, topic_id, query)

    @routes.get("/trending")
    @typed()
    def trending_stories(query: TrendingRequest) -> Trending:
        """The stories that are growing fastest, on the most sites."""
        return trending(loom.searcher, query)

    @routes.get("/pages/<id:page_id>")
    @typed()
    def page(page_id: str) -> PageDetail:
        """One page with its text, groups, entities and keywords."""
        return loom.page(page_id)

    return routes
