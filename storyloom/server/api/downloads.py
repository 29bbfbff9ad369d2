"""Any search, story or topic as a file, in the formats of `storyloom export`."""

from contextlib import ExitStack
from functools import cache, partial
from pathlib import Path
from tempfile import NamedTemporaryFile

import msgspec
from flask import Blueprint, Response
from msgspec.structs import asdict

from storyloom.api import Storyloom
from storyloom.config import Config
from storyloom.errors import InputError
from storyloom.exporting import MEDIA_TYPES, Format, Subject, export
from storyloom.runtime.limiter import Limiter
from storyloom.runtime.workers import WorkerPool
from storyloom.search.details import whole_group
from storyloom.search.request import Filters, SearchRequest
from storyloom.toolkit.routes import typed

MAX_PAGES = 100_000
_PIECE_BYTES = 1 << 18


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


def download_api(loom: Storyloom) -> Blueprint:
    routes = Blueprint("export", __name__, url_prefix="/api")
    limiter = Limiter(loom.config.server.threads // 4, "another download is under way")
    pool, config = (
        WorkerPool(1, "writing a download", background=True),
        msgspec.json.encode(loom.config),
    )

    @routes.get("/export")
    @typed(media_types=[kind.partition(";")[0] for kind in MEDIA_TYPES.values()], errors=[404, 429])
    def download(query: DownloadRequest) -> Response:
        """Download every match of a search, a story or a topic: up to 100,000 pages."""
        for kind in ("story", "topic"):
            if asked := getattr(query, kind):  # the id of a merged one leads to the present one
                setattr(query, kind, whole_group(loom.searcher, kind, asked)["id"])
        filters = {name: asdict(query)[name] for name in Filters.__struct_fields__}
        total = loom.searcher.search(SearchRequest(**filters, group="none", size=1, hits=0)).total
        if total > MAX_PAGES:
            raise InputError(
                f"{total:,} pages match, and a download holds at most {MAX_PAGES:,}: "
                "narrow the search, or use `storyloom export`"
            )
        with ExitStack() as held:
            held.enter_context(limiter.slot())
            file = held.enter_context(NamedTemporaryFile())
            pool.run(_write, config, query, Path(file.name))
            pieces = iter(partial(file.read, _PIECE_BYTES), b"")
            response = Response(pieces, content_type=MEDIA_TYPES[query.format])
            response.content_length = Path(file.name).stat().st_size
            name = f"storyloom-{query.what}.{query.format}"
            response.headers.set("Content-Disposition", "attachment", filename=name)
            # `serve` buffers the reply at once. Under other WSGI servers a slow reader holds a
            # thread, so the slot is kept until the server has taken the last byte.
            response.call_on_close(held.pop_all().close)
        return response

    return routes
