"""The admin pages on which editors correct stories and topics."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from storyloom.plugins import NotFoundError, PluginHost, see_other
from storyloom.plugins.stories.corrections import Corrections
from storyloom.plugins.stories.history import (
    Action,
    Correction,
    StaleError,
    in_force,
    undo_first,
)
from storyloom.plugins.stories.pins import PINS_SHELF
from storyloom.search.request import SearchRequest
from storyloom.search.results import ResultGroup
from storyloom.store.groups import redirect_shelf
from storyloom.store.names import read_names
from storyloom.store.records import raw_record
from storyloom.toolkit.links import story_id_in

_SHOWN_PAGES, _SHOWN_CORRECTIONS, _SHOWN_FOR_A_STORY = 50, 20, 5
_FIELDS: dict[Action, tuple[str, ...]] = {
    "merge": ("story", "into"),
    "move": ("page", "to"),
    "detach": ("page",),
    "rename": ("story", "label"),
    "rename-topic": ("topic", "label"),
    "undo": ("correction",),
}


def correction_pages(loom: PluginHost) -> Blueprint:
    pages, editor = Blueprint("corrections", __name__), Corrections(loom, wait=False)

    def whole_stories(words: str) -> list[ResultGroup]:
        """With the days, size and sites of all their pages, not just of those that match."""
        ids = [group.id for group in loom.search(words, hits=0).groups] if words else []
        found = loom.searcher.search(SearchRequest(hits=0), among=ids).groups if ids else []
        return sorted(found, key=lambda group: ids.index(group.id))

    @pages.get("/admin/corrections")
    def corrections() -> ResponseReturnValue:
        # First, so that a correction made while the page is put together makes its forms stale.
        history, args = editor.history(), request.args
        wanted, words = story_id_in(args.get("story", "")), args.get("find", "")
        page = max(1, args.get("page", 1, int))
        story = loom.story(wanted, page=page, size=_SHOWN_PAGES) if wanted else None
        topic = loom.topic(args["topic"], size=1, milestones=0) if args.get("topic") else None
        # The stories that it could be merged with are those that share its main words.
        alike = " OR ".join(f'"{word}"' for word in story.keywords[:5]) if story else ""
        listed, size, start = history, _SHOWN_CORRECTIONS, (page - 1) * _SHOWN_CORRECTIONS
        if story or topic:
            listed = [
                each
                for each in history
                if (story and story.id in each.stories) or (topic and topic.id in each.topics)
            ]
            size, start = _SHOWN_FOR_A_STORY, 0
        listed, standing = [each for each in listed if each.action != "undo"], in_force(history)
        shown = listed[start : start + size]
        return render_template(
            "admin_corrections.html",
            story=story,
            topic=topic,
            # Going Back after a merge asks for the old id, and must not show the other story as it.
            merged=story
            and story.id != wanted
            and raw_record(loom.store, redirect_shelf("story"), wanted),
            page=page,
            words=words,
            found=[
                each for each in whole_stories(words or alike) if not story or each.id != story.id
            ],
            names=read_names(loom.store),
            pinned=0 if story or topic else len(loom.store.records(PINS_SHELF)),
            history=shown,
            has_more=len(listed) > start + size,
            blockers={each.id: undo_first(each, standing) for each in shown if each in standing},
            seen=history[0].id if history else 0,
            queued=sum(each.state == "queued" for each in history),
            note="saved" if "saved" in args else args.get("note"),
        )

    @pages.post("/admin/corrections/<action>")
    def correct(action: Action) -> ResponseReturnValue:
        if action not in _FIELDS:
            raise NotFoundError(f"there is no correction named {action!r}")
        form = request.form
        given = (
            story_id_in(form[name]) if name in ("into", "to") else form[name]
            for name in _FIELDS[action]
        )
        try:
            made = editor.submit(action, *given, seen=form.get("seen", type=int))
        except (StaleError, NotFoundError) as error:
            note = "stale" if isinstance(error, StaleError) else "missing"
            return see_other(
                "/admin/corrections", story=form.get("story"), topic=form.get("topic"), note=note
            )
        return _leading_to(made)

    return pages


def _leading_to(made: Correction) -> ResponseReturnValue:
    place = {"topic" if made.topics else "story": made.result}
    note = {"note": "undone"} if made.action == "undo" else {"saved": 1}
    return see_other("/admin/corrections", **place, **note)
