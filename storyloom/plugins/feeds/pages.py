"""The admin pages of the feeds."""

from contextlib import suppress

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from storyloom.plugins import InputError, NotFoundError, PluginHost, see_other
from storyloom.plugins.feeds.routes import FeedChange, NewFeed, edit, follow, queue_poll
from storyloom.plugins.feeds.service import Feeds
from storyloom.plugins.feeds.subscriptions import AddressError, DuplicateError
from storyloom.search.request import check_request


def _fault(error: InputError) -> str:
    """Which of the form's messages to show."""
    return {AddressError: "address", DuplicateError: "duplicate"}.get(type(error), "minutes")


def feed_pages(loom: PluginHost) -> Blueprint:
    pages, known = Blueprint("feeds", __name__), Feeds(loom)

    def show(template: str, fault: str = "", **values: object) -> ResponseReturnValue:
        page = render_template(
            template,
            fault=fault,
            form=request.form,
            note=request.args.get("note"),
            usual_minutes=known.settings.every_minutes,
            schedule_is_on=loom.config.schedule.enabled,
            **values,
        )
        return page, 400 if fault else 200

    @pages.errorhandler(NotFoundError)
    def removed(error: NotFoundError) -> ResponseReturnValue:
        return see_other("/admin/feeds", note="gone")

    @pages.get("/admin/feeds")
    def feeds() -> ResponseReturnValue:
        return show("admin_feeds.html", feeds=known.all())

    @pages.post("/admin/feeds")
    def add_feed() -> ResponseReturnValue:
        form, note = request.form, None
        # What is left blank changes nothing of a feed that is followed already.
        given = {"url": form["url"], "every_minutes": form.get("every_minutes") or None}
        with suppress(NotFoundError):
            note = known.get(form["url"]) and "known"
        try:
            feed = follow(
                loom, check_request(given | {"full_text": "full_text" in form or None}, NewFeed)
            )
        except InputError as error:
            return show("admin_feeds.html", _fault(error), feeds=known.all())
        queue_poll(loom, [feed.id])
        return see_other("/admin/feeds", note=note)

    @pages.get("/admin/feeds/edit")
    def feed_form() -> ResponseReturnValue:
        return show("admin_feed.html", feed=known.get(request.args.get("feed", "")))

    @pages.post("/admin/feeds/edit")
    def edit_feed() -> ResponseReturnValue:
        form = request.form
        feed = known.get(form["feed"])
        given = {
            "url": form["url"],
            "every_minutes": form.get("every_minutes") or 0,
            "full_text": "full_text" in form,
            "user": form.get("user"),
            "password": form.get("password") or None,
        }
        try:
            feed = edit(loom, feed.id, check_request(given, FeedChange))
        except InputError as error:
            return show("admin_feed.html", _fault(error), feed=feed)
        queue_poll(loom, [feed.id])
        return see_other("/admin/feeds", note="saved")

    @pages.post("/admin/feeds/poll")
    def poll_feeds() -> ResponseReturnValue:
        queue_poll(loom, request.form.getlist("feed"))
        return see_other("/admin/feeds")

    @pages.post("/admin/feeds/remove")
    def remove_feed() -> ResponseReturnValue:
        known.remove(request.form["feed"])
        return see_other("/admin/feeds", note="removed")

    return pages
