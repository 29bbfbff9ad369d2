"""The API under /api/admin, all of which needs the admin token."""

from typing import Annotated, Any, Literal

from flask import Blueprint, Response
from msgspec import Meta, Struct
from msgspec.structs import asdict

from storyloom.admin.deletion import Choice
from storyloom.admin.tasks import find_task, queue_task
from storyloom.api import Storyloom
from storyloom.indexer.report import Problem, Watcher
from storyloom.plugins.run_log import KEPT_RUNS
from storyloom.plugins.runner import in_order
from storyloom.server.replies import body, parameters, reply

MAX_BULK_PAGES = 10_000


class Request(Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class StatusRequest(Request):
    runs: Annotated[int, Meta(ge=0, le=KEPT_RUNS)] = 1


class PagesRequest(Request):
    pages: Annotated[list[dict[str, Any]], Meta(max_length=MAX_BULK_PAGES)]


class DeleteRequest(Choice, kw_only=True):
    confirm: bool = False


class UnblockRequest(Request):
    ids: list[str] = []
    sites: list[str] = []
    ages: bool = False


class RunRequest(Request):
    jobs: list[str] = []
    full: bool = False


class MergeRequest(Request):
    story: str
    into: str


class MoveRequest(Request):
    page: str
    to: str


class DetachRequest(Request):
    page: str


class RenameRequest(Request):
    story: str
    label: str


class PageResult(Struct):
    id: str | None
    result: Literal["added", "updated", "unchanged", "skipped", "failed"]
    reason: str | None = None


class PagesResult(Struct):
    failed: int
    results: list[PageResult]  # in the order of the request


class Deleted(Struct):
    matched: int
    deleted: int


class Unblocked(Struct):
    lifted: int


class Corrected(Struct):
    story: str


class _Results(Watcher):
    def __init__(self) -> None:
        self.by_line: dict[int | None, PageResult] = {}

    def problem(self, problem: Problem) -> None:
        self.by_line[problem.line] = PageResult(None, "failed", problem.cause)

    def page(self, line: int | None, page_id: str, outcome: Any, reason: str | None = None) -> None:
        self.by_line[line] = PageResult(page_id, outcome, reason)


def admin_api(loom: Storyloom) -> Blueprint:
    routes = Blueprint("admin", __name__, url_prefix="/api/admin")

    @routes.get("/status")
    def status() -> Response:
        return reply(loom.admin.status(parameters(StatusRequest).runs))

    @routes.post("/pages")
    def add_pages() -> Response:
        pages, results = body(PagesRequest).pages, _Results()
        report = loom.add(pages, watcher=results)
        return reply(
            PagesResult(report.failed, [results.by_line[line + 1] for line in range(len(pages))])
        )

    @routes.post("/delete")
    def delete() -> Response:
        choice, matched = asdict(body(DeleteRequest)), []
        confirmed: bool = choice.pop("confirm")

        def confirm(pages: int) -> bool:
            matched.append(pages)
            return confirmed

        deleted = loom.admin.delete(**choice, confirm=confirm).pages
        return reply(Deleted(matched[0], deleted))

    @routes.post("/unblock")
    def unblock() -> Response:
        return reply(Unblocked(loom.admin.unblock(**asdict(body(UnblockRequest)))))

    @routes.post("/run")
    def run() -> Response:
        wanted = body(RunRequest)
        in_order(loom.registry.jobs, wanted.jobs)  # refuses unknown names now, not in the task
        return reply(queue_task(loom.store, "run", wanted.jobs, wanted.full), 202)

    @routes.post("/reindex")
    def reindex() -> Response:
        return reply(queue_task(loom.store, "reindex", [], False), 202)

    @routes.get("/tasks/<task_id>")
    def task(task_id: str) -> Response:
        return reply(find_task(loom.store, task_id))

    @routes.post("/corrections/merge")
    def merge() -> Response:
        return reply(Corrected(loom.corrections.merge(**asdict(body(MergeRequest)))))

    @routes.post("/corrections/move")
    def move() -> Response:
        return reply(Corrected(loom.corrections.move(**asdict(body(MoveRequest)))))

    @routes.post("/corrections/detach")
    def detach() -> Response:
        return reply(Corrected(loom.corrections.detach(body(DetachRequest).page)))

    @routes.post("/corrections/rename")
    def rename() -> Response:
        return reply(Corrected(loom.corrections.rename(**asdict(body(RenameRequest)))))

    return routes
