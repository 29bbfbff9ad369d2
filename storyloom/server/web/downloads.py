"""The downloads that pages link to. Unlike the API's, they wait their turn and fail as pages."""

from flask import Blueprint, render_template
from flask.typing import ResponseReturnValue
from werkzeug.exceptions import BadRequest

from storyloom.api import Storyloom
from storyloom.errors import BusyError, InputError
from storyloom.server.api.downloads import MAX_PAGES, DownloadRequest, Downloads, TooManyPagesError
from storyloom.toolkit.requests import parameters

_RETRY_SECONDS = "3"


def download_pages(pages: Blueprint, loom: Storyloom, downloads: Downloads) -> None:
    wait_seconds = loom.config.server.request_seconds / 2

    @pages.get("/download")
    def download() -> ResponseReturnValue:
        try:
            return downloads.send(parameters(DownloadRequest, pass_unknown=True), wait_seconds)
        except BusyError:
            again = {"Refresh": _RETRY_SECONDS, "Retry-After": _RETRY_SECONDS}
            return render_template("download.html", limit=None), 429, again
        except TooManyPagesError:
            return render_template("download.html", limit=MAX_PAGES), 400
        except InputError as error:  # without the bad filter, the file would hold too much
            raise BadRequest(str(error)) from None
