"""The admin page of the feeds."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from storyloom.plugins import PluginHost, see_other
from storyloom.plugins.feeds.routes import NewFeed, follow
from storyloom.plugins.feeds.service import Feeds
from storyloom.search.request import check_request


def feed_pages(loom: PluginHost) -> Blueprint:
    pages = Blueprint("feeds", __name__)

    @pages.get("/admin/feeds")
    def feeds() -> ResponseReturnValue:
        return render_template("admin_feeds.html", feeds=Feeds(loom).all())

    @pages.post("/admin/feeds")
    def add_feed() -> ResponseReturnValue:
        given = {name: request.form.get(name) or None for name in NewFeed.__struct_fields__}
        follow(loom, check_request(given | {"full_text": bool(given["full_text"])}, NewFeed))
        return see_other("/admin/feeds")

    @pages.post("/admin/feeds/remove")
    def remove_feed() -> ResponseReturnValue:
        Feeds(loom).remove(request.form["feed"])
        return see_other("/admin/feeds")

    return pages
