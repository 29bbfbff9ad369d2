"""The admin page of the saved searches."""

from contextlib import suppress

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue
from msgspec import to_builtins

from storyloom.plugins import (
    Filters,
    InputError,
    NotFoundError,
    PluginHost,
    check_request,
    parameters,
    see_other,
)
from storyloom.plugins.changes.matching import filter_pairs
from storyloom.plugins.changes.searches import NewSearch, SavedSearch, Searches

_PATH = "/admin/searches"
_TYPED = ("name", "q", "min_sites", "webhook")


def search_pages(loom: PluginHost) -> Blueprint:
    """The address holds the filters of the search that led here, and the form adds to them."""
    pages, searches = Blueprint("searches", __name__), Searches(loom)

    def page(saved: SavedSearch | None = None, refusal: str | None = None) -> str:
        given = [] if saved else filter_pairs(parameters(Filters, pass_unknown=True))
        return render_template(
            "admin_searches.html",
            searches=[(search, filter_pairs(search.filters)) for search in searches.all()],
            form=request.form if refusal else dict(given),
            further=[pair for pair in given if pair[0] not in _TYPED],
            saved=saved,
            refusal=refusal,
            scheduled=loom.config.schedule.enabled,
        )

    @pages.get(_PATH)
    def saved_searches() -> ResponseReturnValue:
        return page()

    @pages.post(_PATH)
    def save() -> ResponseReturnValue:
        values = to_builtins(parameters(Filters, pass_unknown=True)) | {"name": ""}
        values |= {name: text for name in _TYPED if (text := request.form.get(name, "").strip())}
        try:
            saved = searches.save(check_request(values, NewSearch), trusted=False)
        except InputError as error:
            return page(refusal=str(error)), 400
        # The secret is shown in this reply, as an address that held it would reach logs.
        return page(saved) if saved.secret else see_other(_PATH)

    @pages.post(f"{_PATH}/<any(remove, test):action>")
    def act(action: str) -> ResponseReturnValue:
        with suppress(NotFoundError):  # it was removed in another tab, as the list will show
            getattr(searches, action)(request.form["search"])
        return see_other(_PATH)

    return pages
