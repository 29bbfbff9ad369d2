"""Turn a template into a response, in the reader's language and colours."""

import zlib
from collections.abc import Sequence
from functools import cache, lru_cache
from html import escape
from importlib.resources import files

from flask import Response, current_app, request
from flask_wtf.csrf import generate_csrf
from jinja2 import Environment, PackageLoader, StrictUndefined
from markupsafe import Markup
from werkzeug.datastructures import LanguageAccept
from werkzeug.http import parse_accept_header

from storyloom.search.results import Span
from storyloom.server.http.access import signed_in_as
from storyloom.server.http.caching import tagged
from storyloom.server.web import charts
from storyloom.server.web.wording import LANGUAGES, day_and_clock, language_of, wording
from storyloom.toolkit.links import Address, Links, quoted, web_address

POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self' data:; "
    "connect-src 'self'; form-action 'self'; base-uri 'none'; frame-ancestors 'none'"
)
_HEADERS = (
    ("Content-Security-Policy", POLICY),
    ("Referrer-Policy", "same-origin"),  # a publisher need not learn what its reader searched for
    ("Vary", "Accept-Language, Cookie"),
)
_PREFERENCES = {"hl": tuple(LANGUAGES), "theme": ("auto", "light", "dark")}
YEAR_SECONDS = 365 * 86_400


def marked(text: str, spans: Sequence[Span]) -> Markup:
    parts, done = [], 0
    for start, end in spans:
        parts.append(f"{escape(text[done:start])}<mark>{escape(text[start:end])}</mark>")
        done = end
    return Markup("".join(parts) + escape(text[done:]))


@cache
def _asset(name: str) -> str:
    """The address changes with the content, so browsers may keep the file for good."""
    return f"/static/{name}?v={zlib.crc32((files(__package__) / 'static' / name).read_bytes()):x}"


@cache
def _environment(language: str) -> Environment:
    words = wording(language)
    environment = Environment(
        loader=PackageLoader(__package__),
        autoescape=True,
        auto_reload=False,
        trim_blocks=True,
        lstrip_blocks=True,
        undefined=StrictUndefined,
    )
    environment.globals = {
        "_": words.gettext,
        "ngettext": words.ngettext,
        "language": language,
        "languages": LANGUAGES,
        "csrf_token": generate_csrf,
        "range_link": charts.range_link,
    }
    environment.filters.update(
        asset=_asset,
        date=words.date,
        day_and_clock=day_and_clock,
        days=words.days,
        heat=charts.heat,
        histogram=lambda timeline: charts.Histogram(timeline, words),
        language_of=language_of,
        marked=marked,
        moment=words.moment,
        number="{:,}".format,
        percent="{:.0%}".format,
        reports=lambda count: words.ngettext("%(n)s report", "%(n)s reports", count),
        sites=lambda count: words.ngettext("%(n)s site", "%(n)s sites", count),
        stories=lambda count: words.ngettext("%(n)s story", "%(n)s stories", count),
        sparkline=charts.sparkline,
        web_address=web_address,
    )
    return environment


@lru_cache(maxsize=1000)
def _best_language(accepted: str) -> str:
    known = (name[:2].lower() for name, _ in parse_accept_header(accepted, LanguageAccept))
    return next((name for name in known if name in LANGUAGES), "en")


def render(template: str, status: int = 200, /, **values: object) -> Response:
    """`?hl=` and `?theme=` choose on any page, and a cookie remembers the choice."""
    args, cookies, root = request.args, request.cookies, request.script_root
    chosen = {name: args[name] for name, known in _PREFERENCES.items() if args.get(name) in known}
    kept = {
        name: cookies[name] for name, known in _PREFERENCES.items() if cookies.get(name) in known
    }
    preferences = kept | chosen
    language = preferences.get("hl") or _best_language(request.headers.get("Accept-Language", ""))
    pairs = (pair for pair in args.items(multi=True) if pair[0] not in _PREFERENCES)
    # After a form, or at an unknown address, there is no view to come back to.
    returnable = request.method != "POST" and request.endpoint
    config = current_app.extensions["storyloom"].config
    html = (
        _environment(language)
        .get_template(template)
        .render(
            links=Links(root),
            here=Address(quoted_path() if returnable else f"{root}/", pairs),
            page_number=args.get("page"),
            typed=args.get("q", ""),
            theme=preferences.get("theme", "auto"),
            level=signed_in_as(),
            has_admin=bool(config.server.admin_token),
            zone=config.zone,
            **values,
        )
    )
    response = Response(html.encode(errors="replace"), status, _HEADERS, mimetype="text/html")
    for name, value in chosen.items():
        response.set_cookie(name, value, YEAR_SECONDS, httponly=True, samesite="Lax")
    return tagged(response) if status == 200 else response


def quoted_path() -> str:
    """This view's own path, with any id in it quoted as links quote it."""
    for value in (request.view_args or {}).values():
        view = request.path.removesuffix(value)
        return request.script_root + view + quoted(value)
    return request.script_root + request.path
