"""The command that an assistant starts."""

from importlib.util import find_spec

import click

from storyloom.api import Storyloom
from storyloom.errors import StoryloomError
from storyloom.toolkit.terminal import Session, pass_session


@click.command()
@pass_session
def mcp(session: Session) -> None:
    """Answer an assistant over the Model Context Protocol, on standard input and output."""
    if not (find_spec("mcp") and find_spec("mcp.server.mcpserver")):
        raise StoryloomError("this command needs `pip install 'storyloom[mcp]'`")
    from storyloom.assistants.server import NewsServer

    with Storyloom(config=session.config, create=False) as loom:
        NewsServer(loom).run("stdio")


COMMANDS = (mcp,)
