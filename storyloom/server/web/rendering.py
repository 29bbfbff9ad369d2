"""Templates, the core's and the plugins', in the reader's language and colours."""

import logging
import zlib
from collections.abc import Mapping, Sequence
from functools import cache, lru_cache
from html import escape
from pathlib import Path
from typing import Any

from flask import Flask, Response, has_request_context, request, send_from_directory
from flask.templating import Environment
from jinja2 import FileSystemLoader, StrictUndefined, Undefined, pass_context
from jinja2.runtime import Context
from markupsafe import Markup
from werkzeug.datastructures import LanguageAccept
from werkzeug.exceptions import NotFound
from werkzeug.http import parse_accept_header

from storyloom.jobs.host import PluginHost
from storyloom.jobs.offers import MenuLink, Panel, Place
from storyloom.search.results import Span
from storyloom.server.http.caching import tagged
from storyloom.server.http.sessions import signed_in_as
from storyloom.server.web import charts
from storyloom.server.web.wording import LANGUAGES, Wording, day_and_clock, language_of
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
logger = logging.getLogger(__name__)


def marked(text: str, spans: Sequence[Span]) -> Markup:
    parts, done = [], 0
    for start, end in spans:
        parts.append(f"{escape(text[done:start])}<mark>{escape(text[start:end])}</mark>")
        done = end
    return Markup("".join(parts) + escape(text[done:]))


class TemplatingApp(Flask):
    """Flask's own `render_template` finds the plugins' templates too, and translates them."""

    def __init__(self, loom: PluginHost) -> None:
        super().__init__(__name__, static_folder=None)
        self._config, self._folders = loom.config, (Path(__file__).parent, *loom.registry.folders)
        self._panels = loom.registry.call("register_panels", Panel, loom=loom)
        self._menu = [
            link for _, link in loom.registry.call("register_menu_links", MenuLink, loom=loom)
        ]
        self._static = {
            path.relative_to(folder / "static").as_posix(): folder / "static"
            for folder in reversed(self._folders)
            for path in folder.glob("static/**/*")
        }
        self.jinja_loader = FileSystemLoader([folder / "templates" for folder in self._folders])
        self.jinja_options = {"trim_blocks": True, "lstrip_blocks": True}
        self._untranslated = self.create_jinja_environment()
        self._translated, self._asset = cache(self._translate), cache(self._asset_address)
        self.context_processor(self._page_values)
        self.add_url_rule("/static/<path:filename>", "static", self._send_static)

    @property
    def jinja_env(self) -> Environment:
        """The environment of the request's language, whose filters already know that language."""
        if not has_request_context():
            return self._untranslated
        accepted = request.headers.get("Accept-Language", "")
        return self._translated(_preferences().get("hl") or _best_language(accepted))

    def _translate(self, language: str) -> Environment:
        words = Wording(language, self._folders)
        environment = self._untranslated.overlay(
            undefined=StrictUndefined if self.testing else Undefined
        )
        environment.globals = environment.globals | {
            "_": words.gettext,
            "ngettext": words.ngettext,
            "language": language,
            "languages": LANGUAGES,
            "range_link": charts.range_link,
            "menu": self._menu,
            "panels": self._render_panels,
        }
        environment.filters = environment.filters | {
            "asset": self._asset,
            "date": words.date,
            "day_and_clock": day_and_clock,
            "days": words.days,
            "histogram": lambda timeline, days=None: charts.Histogram(timeline, words, days),
            "language_of": language_of,
            "marked": marked,
            "moment": words.moment,
            "number": "{:,}".format,
            "percent": "{:.0%}".format,
            "reports": lambda count: words.ngettext("%(n)s report", "%(n)s reports", count),
            "sites": lambda count: words.ngettext("%(n)s site", "%(n)s sites", count),
            "stories": lambda count: words.ngettext("%(n)s story", "%(n)s stories", count),
            "sparkline": charts.sparkline,
            "web_address": web_address,
        }
        return environment

    def _page_values(self) -> dict[str, Any]:
        args, root = request.args, request.script_root
        pairs = (pair for pair in args.items(multi=True) if pair[0] not in _PREFERENCES)
        # The reply to a form or to an unknown address cannot be linked to, so `here` is home.
        returnable = request.method != "POST" and request.endpoint
        return {
            "links": Links(root),
            "here": Address(quoted_path() if returnable else f"{root}/", pairs),
            "page_number": args.get("page"),
            "typed": args.get("q", ""),
            "theme": _preferences().get("theme", "auto"),
            "level": signed_in_as(),
            "has_admin": bool(self._config.server.admin_token),
            "zone": self._config.zone,
        }

    @pass_context
    def _render_panels(
        self, context: Context, place: Place, subject: object = None, aside: bool = False
    ) -> Markup:
        """A panel that fails is left out, so that a plugin cannot take a page out of service."""
        parts = []
        for plugin, panel in self._panels:
            try:
                wanted = (panel.place, panel.aside) == (place, aside)
                if wanted and (values := panel.values(subject)) is not None:
                    template = context.environment.get_template(panel.template)
                    parts.append(template.render({**context.get_all(), **values}))
            except Exception:
                if self.testing:
                    raise
                logger.exception("a panel of plugin `%s` failed", plugin)
        return Markup("".join(parts))

    def _asset_address(self, name: str) -> str:
        """The address changes with the content, so browsers may keep the file for good."""
        return f"/static/{name}?v={zlib.crc32((self._static[name] / name).read_bytes()):x}"

    def _send_static(self, filename: str) -> Response:
        if filename not in self._static:
            raise NotFound
        return send_from_directory(self._static[filename], filename, max_age=YEAR_SECONDS)


@lru_cache(maxsize=1000)
def _best_language(accepted: str) -> str:
    known = (name[:2].lower() for name, _ in parse_accept_header(accepted, LanguageAccept))
    return next((name for name in known if name in LANGUAGES), "en")


def _chosen(values: Mapping[str, str]) -> dict[str, str]:
    return {name: values[name] for name, known in _PREFERENCES.items() if values.get(name) in known}


def _preferences() -> dict[str, str]:
    """`?hl=` and `?theme=` choose on any page, and a cookie remembers the choice."""
    return _chosen(request.cookies) | _chosen(request.args)


def finish_page(response: Response) -> Response:
    response.headers.extend(_HEADERS)
    for name, value in _chosen(request.args).items():
        response.set_cookie(name, value, YEAR_SECONDS, httponly=True, samesite="Lax")
    return tagged(response) if response.status_code == 200 else response


def quoted_path() -> str:
    """This view's own path, with any id in it quoted as links quote it."""
    for value in (request.view_args or {}).values():
        view = request.path.removesuffix(value)
        return request.script_root + view + quoted(value)
    return request.script_root + request.path
