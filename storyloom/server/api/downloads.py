"""Any search, story or topic as a file, in the formats of `storyloom export`."""

import re
import time
from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from tempfile import NamedTemporaryFile
from urllib.parse import quote

import msgspec
from flask import Blueprint, Response
from msgspec.structs import asdict

from storyloom.api import Storyloom
from storyloom.config import Config
from storyloom.errors import BusyError, InputError
from storyloom.exporting import MEDIA_TYPES, Format, Subject, export
from storyloom.runtime.deadline import check_deadline
from storyloom.runtime.limiter import Limiter
from storyloom.runtime.workers import WorkerPool
from storyloom.search.details import whole_group
from storyloom.search.request import Filters, SearchRequest
from storyloom.toolkit.routes import typed

MAX_PAGES = 100_000
_PIECE_BYTES = 1 << 18
_POLL_SECONDS = 0.1
_NAME_LENGTH = 60  # characters of up to three bytes each; a file's name holds 255 bytes


class TooManyPagesError(InputError):
    """More pages match than a download holds."""


class DownloadRequest(Filters, kw_only=True):
    what: Subject = "pages"
    format: Format = "csv"


@cache
def _open(config: bytes) -> Storyloom:
    return Storyloom(config=msgspec.json.decode(config, type=Config))


def _write(config: bytes, query: DownloadRequest, path: Path) -> None:
    with path.open("wb") as file:
        file.writelines(
            export(_open(config).searcher, query.what, query, query.format, sources=False)
        )


class Downloads:
    """Writes files in another process, a few at a time. The API and the pages share one."""

    def __init__(self, loom: Storyloom) -> None:
        self._searcher, self._config = loom.searcher, msgspec.json.encode(loom.config)
        self._limiter = Limiter(loom.config.server.threads // 4, "another download is under way")
        self._pool = WorkerPool(1, "writing a download", background=True)

    def send(self, query: DownloadRequest, wait_seconds: float = 0) -> Response:
        """Raises `BusyError` if its turn does not come in `wait_seconds`."""
        labels = []
        for kind in ("story", "topic"):
            if asked := getattr(query, kind):  # the id of a merged one leads to the present one
                group = whole_group(self._searcher, kind, asked)
                setattr(query, kind, group["id"])
                labels.append(group["label"])
        filters = {name: asdict(query)[name] for name in Filters.__struct_fields__}
        total = self._searcher.search(SearchRequest(**filters, group="none", size=1, hits=0)).total
        if total > MAX_PAGES:
            raise TooManyPagesError(
                f"{total:,} pages match, and a download holds at most {MAX_PAGES:,}: "
                "narrow the search, or use `storyloom export`"
            )
        with ExitStack() as held:
            self._take_turn(held, time.monotonic() + wait_seconds)
            file = held.enter_context(NamedTemporaryFile())
            self._pool.run(_write, self._config, query, Path(file.name))
            pieces = iter(partial(file.read, _PIECE_BYTES), b"")
            response = Response(pieces, content_type=MEDIA_TYPES[query.format])
            response.content_length = Path(file.name).stat().st_size
            response.headers.set("Content-Disposition", "attachment", **_file_names(query, labels))
            # `serve` buffers the reply at once. Under other WSGI servers a slow reader holds a
            # thread, so the slot is kept until the server has taken the last byte.
            response.call_on_close(held.pop_all().close)
        return response

    def _take_turn(self, held: ExitStack, until: float) -> None:
        while True:
            try:
                return held.enter_context(self._limiter.slot())
            except BusyError:
                if time.monotonic() >= until:
                    raise
            time.sleep(_POLL_SECONDS)
            check_deadline()  # a wait counts as a slow request, so waits cannot take every thread


def _file_names(query: DownloadRequest, labels: list[str]) -> dict[str, str]:
    """Named for what it holds: in ASCII, and in full for the clients that read RFC 6266."""
    meta = [value for values in query.meta.values() for value in values]
    about = " ".join([*labels, query.q, *query.entity, *query.site, *meta, query.lang or ""])
    first, last = query.from_day, query.to_day
    days = [first] if first == last else [first and f"from {first}", last and f"to {last}"]
    rest = " ".join(str(part) for part in (*days, query.what) if part)

    def name(flags: int) -> str:
        words = re.findall(r"\w+", f"storyloom {about[:_NAME_LENGTH]} {rest}", flags)
        return f"{'-'.join(words)}.{query.format}"

    return {"filename": name(re.ASCII), "filename*": f"UTF-8''{quote(name(re.UNICODE))}"}


def download_api(downloads: Downloads) -> Blueprint:
    routes = Blueprint("export", __name__, url_prefix="/api")

    @routes.get("/export")
    @typed(media_types=[kind.partition(";")[0] for kind in MEDIA_TYPES.values()], errors=[404, 429])
    def download(query: DownloadRequest) -> Response:
        """Download every match of a search, a story or a topic: up to 100,000 pages."""
        return downloads.send(query)

    return routes
