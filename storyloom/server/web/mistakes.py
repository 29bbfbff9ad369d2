"""Show a page in spite of a mistake in its address, and say what was left out.

An `InputError` names the parameters at fault between backticks. The view is tried again without
them, so every page gets this, a plugin's too.
"""

import re
from collections.abc import Callable, Sequence
from functools import partial, wraps
from typing import Any, Literal, NamedTuple, TypeAlias

from flask import Response, current_app, g, request, url_for
from werkzeug.datastructures import ImmutableMultiDict
from werkzeug.exceptions import HTTPException

from storyloom.errors import InputError
from storyloom.toolkit.requests import redirect_to

_NAMED = re.compile(r"`([^`\[]+)(?:\[\w*\.*\])?`")
_DAY_TERM = re.compile(r"(?:from|to):(.*)", re.DOTALL)
_MOST_MISTAKES = 8
_NOTE = b'id="mistakes"'  # in base.html
Kind: TypeAlias = Literal["day", "order", "month", "page", "story", "topic", "other"]


class Mistake(NamedTuple):
    kind: Kind
    given: dict[str, str]  # the parameters that were left out, as they were typed


def check_page(page: int, listed: Sequence[object]) -> None:
    if page > 1 and not listed:
        raise InputError("`page` is past the end")


def forgiving(view: Callable[..., Any]) -> Callable[..., Any]:
    @wraps(view)
    def respond(**arguments: object) -> Any:
        g.typed, g.mistakes = request.args.get("q", ""), []
        try:
            return view(**arguments)
        except InputError as error:
            if request.method != "POST" and (page := _retry(partial(view, **arguments), error)):
                return page
            g.mistakes = []
            raise

    return respond


def _retry(view: Callable[[], Any], error: InputError) -> Response | None:
    while len(g.mistakes) < _MOST_MISTAKES and (mistake := _leave_out(str(error))):
        g.mistakes.append(mistake)
        try:
            response = current_app.make_response(view())
        except InputError as further:
            error = further
            continue
        # A reply that does not name the mistakes, such as a file, would pass for what was asked.
        if response.status_code != 303 and (response.is_streamed or _NOTE not in response.data):
            response.close()
            return None
        # A page past the end is no error: a list can shrink after a link to it was made.
        if response.status_code == 200 and any(each.kind != "page" for each in g.mistakes):
            response.status_code = 400
        return response
    return None


def _leave_out(message: str) -> Mistake | None:
    args, named = request.args.copy(), _NAMED.findall(message)
    names = [name for each in named for name in (each, f"meta.{each}") if name in args]
    if names:
        names = ["page"] if "page" in names else names  # too deep a page is no fault of `size`
        mistake = Mistake(_kind(names), {name: args[name] for name in names})
        for name in mistake.given:
            del args[name]
    elif named and (term := _DAY_TERM.fullmatch(named[0])) and term[0] in args.get("q", ""):
        mistake = Mistake("day", {"q": term[1]})
        args["q"] = args["q"].replace(term[0], "").strip()
    else:
        return None
    request.args = ImmutableMultiDict(args)
    return mistake


def _kind(names: list[str]) -> Kind:
    match names:
        case ["from", "to"]:
            return "order"
        case [name] if len(request.args.getlist(name)) > 1:
            return "other"
        case ["from" | "to" | "day"]:
            return "day"
        case ["page"] if request.args["page"].lstrip("0").isdecimal():
            return "page"
        case [("month" | "story" | "topic") as name]:
            return name
    return "other"


def without_trailing_slash() -> Response | None:
    """For an address that was not found. An id may end in a slash, so this comes second."""
    path = request.path.rstrip("/")
    if request.method == "POST" or path in ("", request.path):
        return None
    try:
        endpoint, values = current_app.url_map.bind("").match(path)
    except HTTPException:
        return None
    return moved_to(url_for(endpoint, **values))


def moved_to(address: str) -> Response:
    """Lead on to the address, with this request's parameters."""
    query = request.query_string.decode("ascii", "ignore")
    return redirect_to(f"{address}?{query}" if query else address)
