"""The admin page on which editors correct stories."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from storyloom.plugins import NotFoundError, PluginHost, see_other
from storyloom.plugins.stories.corrections import Corrections
from storyloom.plugins.stories.pins import NAMES_SHELF, PINS_SHELF
from storyloom.store.records import decoded
from storyloom.toolkit.links import story_id_in

_SHOWN_PAGES = 50


def correction_pages(loom: PluginHost) -> Blueprint:
    pages, editor = Blueprint("corrections", __name__), Corrections(loom, wait=False)

    @pages.get("/admin/corrections")
    def corrections() -> ResponseReturnValue:
        wanted, words = story_id_in(request.args.get("story", "")), request.args.get("find", "")
        page = request.args.get("page", 1, int)
        story = loom.story(wanted, page=page, size=_SHOWN_PAGES) if wanted else None
        # The stories that it could be merged with are those that share its main words.
        alike = " OR ".join(story.keywords[:5]) if story else ""
        found = loom.search(words or alike, hits=0).groups if words or alike else []
        names = loom.store.records(NAMES_SHELF)
        return render_template(
            "admin_corrections.html",
            story=story,
            page=page,
            words=words,
            found=[each for each in found if not story or each.id != story.id],
            names={renamed: decoded(name, str) for renamed, name in names.items()},
            pinned=len(loom.store.records(PINS_SHELF)),
            queued=len(editor.queued()),
            saved="saved" in request.args,
        )

    @pages.post("/admin/corrections/<action>")
    def correct(action: str) -> ResponseReturnValue:
        form = request.form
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
        return see_other("/admin/corrections", story=story, saved=1)

    return pages
