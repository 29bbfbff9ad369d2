"""The admin pages. Each form does what the admin API does, then leads back to a view."""

from flask import Blueprint, render_template, request
from flask.typing import ResponseReturnValue

from storyloom.api import Storyloom
from storyloom.jobs.runner import in_order
from storyloom.jobs.tasks import queue_task
from storyloom.toolkit.requests import see_other

_SHOWN_RUNS = 10


def admin_pages(pages: Blueprint, loom: Storyloom) -> None:
    @pages.get("/admin")
    def overview() -> ResponseReturnValue:
        return render_template(
            "admin.html",
            status=loom.admin.status(_SHOWN_RUNS),
            schedule_is_on=loom.config.schedule.enabled,
        )

    @pages.post("/admin/run")
    def run() -> ResponseReturnValue:
        names = request.form.getlist("job")
        for job in in_order(loom.registry.jobs, names):
            if job.make_due:
                job.make_due(loom)
        queue_task(loom.store, "run", names, "full" in request.form)
        return see_other("/admin")

    @pages.post("/admin/reindex")
    def reindex() -> ResponseReturnValue:
        queue_task(loom.store, "reindex", [], False)
        return see_other("/admin")
