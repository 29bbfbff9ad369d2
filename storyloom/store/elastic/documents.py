"""Pages as documents. Each change is a script, which the engine runs on the latest version."""

from collections.abc import Mapping
from typing import Any

import msgspec

from storyloom.config import Config
from storyloom.model import GROUP_KINDS, AnalysedPage, Analysis, Page, PageState, StoredPage
from storyloom.store.elastic.cluster import Action
from storyloom.store.elastic.connection import Json
from storyloom.store.fields import group_key, search_fields
from storyloom.store.protocol import Outcome, page_digest

STATE_FIELDS = ["id", "revision", "time", *GROUP_KINDS, "live"]
WHOLE_FIELDS = [*STATE_FIELDS, "page", "analysis"]
GROUP_FIELDS = [*GROUP_KINDS, *(f"{kind}_key" for kind in GROUP_KINDS)]
_decode_page = msgspec.json.Decoder(Page).decode
_decode_analysis = msgspec.json.Decoder(Analysis).decode

_REPLACE = """
Map old = ctx._source; Map fresh = new HashMap(params.page);
for (name in params.kept) { if (old.containsKey(name)) { fresh[name] = old[name]; } }
fresh.revision = old.getOrDefault('revision', 0) + 1;
old.clear(); old.putAll(fresh);
"""
_COMMIT = """
Map page = ctx._source; def seen = params.seen;
if (page.fences.getOrDefault(params.job, 0) > params.token) { ctx.op = 'noop'; return; }
page.fences[params.job] = params.token;
if (seen != null && seen[0] == page.revision && seen[1] == page.story && seen[2] == page.topic
    && !page.handled.contains(params.job)) { page.handled.add(params.job); }
if (!params.groups.isEmpty()) { page.putAll(params.groups); page.handled.removeAll(params.next); }
"""


def state_of(fields: Mapping[str, Any]) -> PageState:
    page, revision, time = fields["id"], fields["revision"], fields.get("time")
    story, topic, original = (fields[kind] for kind in GROUP_KINDS)
    return PageState(page, revision, time, story, topic, original, not fields["live"])


def state_of_columns(hit: Json) -> PageState:
    """From doc values, which spare the engine unpacking the page's text."""
    return state_of({name: values[0] for name, values in hit["fields"].items()})


def stored_of(source: Json) -> StoredPage:
    return StoredPage(
        _decode_page(source["page"]), _decode_analysis(source["analysis"]), state_of(source)
    )


def document(stored: StoredPage, config: Config) -> Json:
    state = stored.state
    return search_fields(stored, config) | {
        "id": state.id,
        "time": state.time,
        **{str(kind): getattr(state, kind) for kind in GROUP_KINDS},
        "live": True,
        "page": msgspec.json.encode(stored.page).decode(),
        "analysis": msgspec.json.encode(stored.analysis).decode(),
        "digest": page_digest(stored.page),
        "handled": [],
        "fences": {},
    }


def _scripted(page: str, source: str, parameters: Json, **more: object) -> Action:
    body = {"script": {"source": source, "params": parameters}, **more}
    return Action("update", {"_id": page, "retry_on_conflict": 3}, body)


def put_action(item: AnalysedPage, config: Config) -> Action:
    page = item.page
    if isinstance(item, StoredPage):
        stored, kept = item, ["fences"]
    else:
        state = PageState(page.id, 0, page.time, page.id, page.id, page.id)
        stored, kept = StoredPage(page, item.analysis, state), ["fences", *GROUP_FIELDS]
    parameters = {"page": document(stored, config), "kept": kept}
    return _scripted(page.id, _REPLACE, parameters, scripted_upsert=True, upsert={})


def delete_action(page: str) -> Action:
    kept = ["id", "time", "fences", *GROUP_FIELDS]
    return _scripted(page, _REPLACE, {"page": {"live": False, "handled": []}, "kept": kept})


def commit_actions(outcome: Outcome) -> list[Action]:
    """Pages are marked as handled last, so that an interrupted commit is done again."""
    groups: dict[str, Json] = {}
    for move in outcome.moves:
        groups.setdefault(move.page, {}).update(
            {move.kind: move.group, f"{move.kind}_key": group_key(move.group)}
        )
    seen = {state.id: (state.revision, state.story, state.topic) for state in outcome.handled}
    shared = {"job": outcome.job, "token": outcome.fence.token, "next": outcome.dependents}
    return [
        _scripted(page, _COMMIT, shared | {"seen": seen.get(page), "groups": groups.get(page, {})})
        for page in (*(groups.keys() - seen.keys()), *seen)
    ]
