"""The API under /api/admin, all of which needs the admin token."""

from typing import Annotated, Any, Literal

from flask import Blueprint
from msgspec import Meta, Struct
from msgspec.structs import asdict

from storyloom.admin.deletion import Choice, Plan
from storyloom.admin.status import Status
from storyloom.api import Storyloom
from storyloom.indexer.report import PageOutcome, Problem, Watcher
from storyloom.jobs.run_log import KEPT_RUNS
from storyloom.jobs.runner import in_order
from storyloom.jobs.tasks import Task, find_task, queue_task
from storyloom.toolkit.routes import typed

MAX_BULK_PAGES = 10_000


class Request(Struct, forbid_unknown_fields=True, kw_only=True):
    pass


class StatusRequest(Request):
    runs: Annotated[int, Meta(ge=0, le=KEPT_RUNS)] = 1


class NewPages(Request):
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
    hosts: dict[str, int]  # how many of the matched pages each has


class Unblocked(Struct):
    lifted: int


class _Results(Watcher):
    def __init__(self) -> None:
        self.by_line: dict[int | None, PageResult] = {}

    def problem(self, problem: Problem) -> None:
        self.by_line[problem.line] = PageResult(None, "failed", problem.cause)

    def page(
        self, line: int | None, page_id: str, outcome: PageOutcome, reason: str | None = None
    ) -> None:
        self.by_line[line] = PageResult(page_id, outcome, reason)


def admin_api(loom: Storyloom) -> Blueprint:
    routes = Blueprint("admin", __name__, url_prefix="/api/admin")
    queueing = typed(status=202, errors=[429])

    @routes.get("/status")
    @typed(etag=False)
    def status(query: StatusRequest) -> Status:
        """Counts, each job's latest runs, tasks and warnings."""
        return loom.admin.status(query.runs)

    @routes.post("/pages")
    @typed()
    def add_pages(body: NewPages) -> PagesResult:
        """Add or update pages, with a result for each."""
        results = _Results()
        report = loom.add(body.pages, watcher=results)
        lines = range(1, len(body.pages) + 1)
        return PagesResult(report.failed, [results.by_line[line] for line in lines])

    @routes.post("/delete")
    @typed()
    def delete(body: DeleteRequest) -> Deleted:
        """Delete pages, either by `ids` or by `sites`, one age or both.

        Without `confirm`, this only counts them. The pages go at once, and a run is queued to
        regroup those that remain.
        """
        choice, matched = asdict(body), []

        def confirm(plan: Plan) -> bool:
            matched.append(plan)
            return body.confirm

        choice["confirm"] = confirm
        deleted = loom.admin.delete(**choice, wait=False).pages
        return Deleted(len(matched[0].pages), deleted, matched[0].hosts)

    @routes.post("/unblock")
    @typed()
    def unblock(body: UnblockRequest) -> Unblocked:
        """Let deleted or blocked pages in again."""
        return Unblocked(loom.admin.unblock(**asdict(body)))

    @routes.post("/run")
    @queueing
    def run(body: RunRequest) -> Task:
        """Queue a run of some jobs; all by default."""
        in_order(loom.registry.jobs, body.jobs)  # refuses unknown names now, not in the task
        return queue_task(loom.store, "run", body.jobs, body.full)

    @routes.post("/reindex")
    @queueing
    def reindex() -> Task:
        """Queue a new analysis of every page, into a new index."""
        return queue_task(loom.store, "reindex", [], False)

    @routes.get("/tasks/<task_id>")
    @typed()
    def task(task_id: str) -> Task:
        """How a queued run or reindex stands."""
        return find_task(loom.store, task_id)

    return routes
