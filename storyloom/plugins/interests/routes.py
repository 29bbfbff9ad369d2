"""The read-only interests API."""

from flask import Blueprint

from storyloom.plugins import typed
from storyloom.plugins.interests import results
from storyloom.plugins.interests.requests import (
    PagesRequest,
    RankingRequest,
    Scope,
    TimelineRequest,
    TopicsRequest,
)
from storyloom.plugins.interests.service import Interests


def interests_api(interests: Interests) -> Blueprint:
    routes = Blueprint("interests", __name__, url_prefix="/api")
    mining = typed(errors=[404, 429])

    @routes.get("/interests")
    @mining
    def overview(query: Scope) -> results.Overview:
        """The sub-topics of a topic or a search, and each site's interests in them."""
        return interests.overview(query)

    @routes.get("/interests/timeline")
    @mining
    def timeline(query: TimelineRequest) -> results.Timeline:
        """How interests change by day, week or month."""
        return interests.timeline(query)

    @routes.get("/interests/ranking")
    @mining
    def ranking(query: RankingRequest) -> results.Ranking:
        """The sites that care most about either a `subtopic` or some `words`."""
        return interests.ranking(query)

    @routes.get("/interests/pages")
    @mining
    def pages(query: PagesRequest) -> results.EvidencePages:
        """The pages behind a sub-topic, or behind some sites' interest in it."""
        return interests.pages(query)

    @routes.get("/interests/outliers")
    @mining
    def outliers(query: Scope) -> results.Outliers:
        """Sites that push one sub-topic far more than the others do, or pass one over."""
        return interests.outliers(query)

    @routes.get("/interests/keywords")
    @mining
    def keywords(query: Scope) -> results.KeywordNetwork:
        """The network of the sub-topics' keywords."""
        return interests.keywords(query)

    @routes.get("/interests/topics")
    @typed()
    def topics(query: TopicsRequest) -> results.MinedTopics:
        """The topics that have been mined, the largest first."""
        return interests.topics(query)

    @routes.get("/interests/sites/<id:site>")
    @mining
    def site(site: str, query: Scope) -> results.SiteProfile:
        """A site in one event, and the sites most like it there."""
        return interests.site(site, query)

    @routes.get("/interests/profiles/<id:site>")
    @typed()
    def profile(site: str, query: TopicsRequest) -> results.SiteProfile:
        """A site over the mined topics on which it has most pages."""
        return interests.profile(site, query)

    return routes
