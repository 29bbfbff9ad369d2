"""`/api/changes`, and the saved searches under /api/admin."""

from typing import Annotated

from flask import Blueprint
from msgspec import Meta, Struct

from storyloom.plugins import PluginHost, typed
from storyloom.plugins.changes.reading import Changes, ChangesRequest, read_changes
from storyloom.plugins.changes.searches import NewSearch, SavedSearch, Searches

SearchId = Annotated[str, Meta(description="A saved search's id.")]


class SearchList(Struct):
    searches: list[SavedSearch]


def changes_api(loom: PluginHost) -> Blueprint:
    routes, searches = Blueprint("changes", __name__, url_prefix="/api"), Searches(loom)

    @routes.get("/changes")
    @typed(errors=[410])
    def changes(query: ChangesRequest) -> Changes:
        """The stories that were born, grew, merged or went since a cursor.

        Keep each change's `story` under its `id`, and forget the `id` where `story` is null. Ask
        again with `cursor`, at once if `has_more`. After a 410, start again without `since`.
        """
        return read_changes(loom, query)

    @routes.get("/admin/searches")
    @typed()
    def list_searches() -> SearchList:
        """Each saved search, and how its webhook is doing."""
        return SearchList(searches.all())

    @routes.post("/admin/searches")
    @typed()
    def save(body: NewSearch) -> SavedSearch:
        """Save a search. Only this reply has the `secret` that signs its deliveries."""
        return searches.save(body, trusted=False)

    @routes.delete("/admin/searches/<search_id>")
    @typed()
    def remove(search_id: SearchId) -> SavedSearch:
        """Remove a saved search, with the deliveries that wait."""
        return searches.remove(search_id)

    @routes.post("/admin/searches/<search_id>/test")
    @typed(status=202)
    def test(search_id: SearchId) -> SavedSearch:
        """Queue a test delivery to a saved search's webhook."""
        return searches.test(search_id)

    return routes
