"""The `retention` job, offered where `index.retention_days` is set."""

from storyloom.config import Config
from storyloom.core.blocklist import retention_cutoff
from storyloom.plugins import Job, JobContext, hookimpl
from storyloom.store.protocol import Period


def _expire(context: JobContext) -> None:
    from storyloom.admin.deletion import remove

    expired = context.store.states(Period(end=(retention_cutoff(context.config) or 0) - 1))
    context.counts["deleted"] = remove(context.store, expired) if expired else 0


@hookimpl
def register_jobs(config: Config) -> list[Job]:
    job = Job(
        "retention",
        _expire,
        description="deletes expired pages",
        is_source=True,
        fills_new_store=False,
        schedule="1h",
    )
    return [job] if config.index.retention_days else []
