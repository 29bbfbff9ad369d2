"""Commands that start a server."""

from importlib.resources import files
from pathlib import Path

import click
from msgspec.structs import replace

from storyloom.api import Storyloom
from storyloom.cli.jobs import job_summary
from storyloom.config import Config, IndexSettings
from storyloom.toolkit.printing import index_summary
from storyloom.toolkit.terminal import Session, pass_session, tell

DEMO_FOLDER = "storyloom-demo"
host_option = click.option("--host", help="The address to listen on; default 127.0.0.1.")
port_option = click.option(
    "--port", type=click.IntRange(0, 65535), help="Default 8000; 0 picks a free one."
)


def _serve(
    config: Config, host: str | None, port: int | None, examples: tuple[str, ...] = ()
) -> None:
    from storyloom.server.process import serve

    def announce(url: str) -> None:
        click.echo(f"Serving on {url}")
        for example in examples:
            click.echo(f"Try {url}{example}")

    given = {name: value for name, value in (("host", host), ("port", port)) if value is not None}
    serve(replace(config, server=replace(config.server, **given)), announce)


@click.command()
@host_option
@port_option
@pass_session
def serve(session: Session, host: str | None, port: int | None) -> None:
    """Run the HTTP server and the schedule."""
    _serve(session.config, host, port)


@click.command()
@pass_session
def worker(session: Session) -> None:
    """Run the schedule, with no HTTP server."""
    from storyloom.runtime.logs import log_as_a_service
    from storyloom.scheduler import run_schedule

    log_as_a_service(session.config)
    run_schedule(session.config)


@click.command()
@host_option
@port_option
@pass_session
def demo(session: Session, host: str | None, port: int | None) -> None:
    """Load the invented sample into a folder of its own, run the plugins and serve."""
    # Of the user's settings only the server's count: the sample must never reach their store.
    folder = Path(session.data or "") / DEMO_FOLDER
    config = Config(
        data=str(folder),
        server=session.config.server,
        index=IndexSettings(filter_fields=("section",)),
    )
    with Storyloom(config=config) as loom:
        indexed = loom.index(str(files("storyloom") / "sample"))
        tell(f"Invented sample news in {folder}: {index_summary(indexed)}")
        for report in loom.run():
            tell(job_summary(report))
    _serve(config, host, port, ("/search?q=port", "/search?q=台风", "/api/search?q=port"))


COMMANDS = (serve, worker, demo)
