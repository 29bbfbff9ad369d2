"""The admin pages. Each form does what the admin API does, then leads back to a view."""

from flask import Blueprint, Response, request

from storyloom.api import Storyloom
from storyloom.errors import NotFoundError
from storyloom.jobs.tasks import queue_task
from storyloom.plugins.feeds.routes import NewFeed, follow
from storyloom.plugins.stories.corrections import NAMES_SHELF, PINS_SHELF
from storyloom.search.request import check_request
from storyloom.server.api.admin import queue_run
from storyloom.server.web.rendering import render
from storyloom.server.web.sign_in import see_other
from storyloom.store.records import decoded
from storyloom.toolkit.links import Links, story_id_in

_SHOWN_RUNS, _SHOWN_PAGES = 10, 50


def _links() -> Links:
    return Links(request.script_root)


def admin_pages(pages: Blueprint, loom: Storyloom) -> None:
    @pages.get("/admin")
    def overview() -> Response:
        return render(
            "admin.html",
            status=loom.admin.status(_SHOWN_RUNS),
            feeds=loom.feeds.all(),
            schedule_is_on=loom.config.schedule.enabled,
        )

    @pages.post("/admin/run")
    def run() -> Response:
        queue_run(loom, request.form.getlist("job"), "full" in request.form)
        return see_other(_links().to("/admin"))

    @pages.post("/admin/reindex")
    def reindex() -> Response:
        queue_task(loom.store, "reindex", [], False)
        return see_other(_links().to("/admin"))

    @pages.get("/admin/feeds")
    def feeds() -> Response:
        return render("admin_feeds.html", feeds=loom.feeds.all())

    @pages.post("/admin/feeds")
    def add_feed() -> Response:
        given = {name: request.form.get(name) or None for name in NewFeed.__struct_fields__}
        follow(loom, check_request(given | {"full_text": bool(given["full_text"])}, NewFeed))
        return see_other(_links().to("/admin/feeds"))

    @pages.post("/admin/feeds/remove")
    def remove_feed() -> Response:
        loom.feeds.remove(request.form["feed"])
        return see_other(_links().to("/admin/feeds"))

    _correction_pages(pages, loom)


def _correction_pages(pages: Blueprint, loom: Storyloom) -> None:
    @pages.get("/admin/corrections")
    def corrections() -> Response:
        wanted, words = story_id_in(request.args.get("story", "")), request.args.get("find", "")
        page = request.args.get("page", 1, int)
        story = loom.story(wanted, page=page, size=_SHOWN_PAGES) if wanted else None
        # The stories that it could be merged with are those that share its main words.
        alike = " OR ".join(story.keywords[:5]) if story else ""
        found = loom.search(words or alike, hits=0).groups if words or alike else []
        names = loom.store.records(NAMES_SHELF)
        return render(
            "admin_corrections.html",
            story=story,
            page=page,
            words=words,
            found=[each for each in found if not story or each.id != story.id],
            names={renamed: decoded(name, str) for renamed, name in names.items()},
            pinned=len(loom.store.records(PINS_SHELF)),
            saved="saved" in request.args,
        )

    @pages.post("/admin/corrections/<action>")
    def correct(action: str) -> Response:
        form, editor = request.form, loom.corrections
        match action:
            case "rename":
                story = editor.rename(form["story"], form["label"])
            case "merge":
                story = editor.merge(form["story"], story_id_in(form["into"]))
            case "move":
                story = editor.move(form["page"], story_id_in(form["to"]))
            case "detach":
                story = editor.detach(form["page"])
            case _:
                raise NotFoundError(f"there is no correction named {action!r}")
        return see_other(_links().to("/admin/corrections", story=story, saved=1))
