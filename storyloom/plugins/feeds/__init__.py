"""The `feeds` job, which polls the feeds that are due."""

from storyloom.plugins import Job, JobContext, hookimpl
from storyloom.plugins.feeds.subscriptions import FEEDS_JOB, Feeds, FeedsSettings


def _poll(context: JobContext) -> None:
    feeds = Feeds(context.loom)
    report = feeds.poll(feeds.all() if context.full else feeds.due())
    context.counts |= {"polled": report.polled, "failing": len(report.errors)}
    context.counts |= {"added": report.pages.added, "updated": report.pages.updated}


@hookimpl
def register_jobs() -> list[Job]:
    return [
        Job(
            FEEDS_JOB,
            _poll,
            settings=FeedsSettings,
            description="polls the feeds that are due",
            is_source=True,
            warnings=lambda loom: Feeds(loom).warnings(),
        )
    ]
