"""ETags and compression."""

from flask import Flask, Response, request
from flask_compress import Compress

_ONE_PACKET = 1400
_ALGORITHMS = ["zstd", "br", "gzip"]
_TEXT_TYPES = [
    *(f"text/{name}" for name in ("html", "css", "csv", "javascript", "plain")),
    *(f"application/{name}" for name in ("json", "x-ndjson", "atom+xml")),
]


def tagged(response: Response) -> Response:
    """Answer 304 to a caller who already has this reply."""
    if request.method in ("GET", "HEAD") and not response.is_streamed:
        # Weak, so that one tag serves for every content encoding.
        response.add_etag(weak=True)
        response.headers.setdefault("Cache-Control", "private, no-cache")
        if "If-None-Match" in request.headers:
            response.make_conditional(request)
    return response


def compress_replies(app: Flask) -> None:
    # The lowest levels: higher ones take as long as the search, to save a few percent more.
    app.config.update(
        COMPRESS_REGISTER=False,
        COMPRESS_MIN_SIZE=_ONE_PACKET,
        COMPRESS_MIMETYPES=_TEXT_TYPES,
        COMPRESS_ALGORITHM=_ALGORITHMS,
        COMPRESS_ALGORITHM_STREAMING=_ALGORITHMS,
        COMPRESS_ZSTD_LEVEL=1,
        COMPRESS_BR_LEVEL=1,
        COMPRESS_LEVEL=1,
    )
    compressor = Compress(app)

    @app.after_request
    def compress(response: Response) -> Response:
        if request.environ.get("HTTP_ACCEPT_ENCODING", "identity") == "identity":
            return response
        return compressor.after_request(response)
