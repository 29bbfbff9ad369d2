"""The command that groups a file of hits, with no store."""

from typing import Any

import click

from storyloom.errors import InputError
from storyloom.indexer.records import ReadOptions
from storyloom.search.request import check_request
from storyloom.toolkit.options import read_options
from storyloom.toolkit.printing import print_result
from storyloom.toolkit.terminal import Session, counted, json_option, pass_session, print_json, tell

_SHOWN_HITS = 3


@click.command()
@click.argument("file")
@click.option("--query", "q", default="", help="Words to mark in the hits.")
@click.option(
    "--sort", type=click.Choice(["relevance", "newest", "oldest", "size"]), default="relevance"
)
@click.option("--fold", is_flag=True, help="Show one of each set of reprints.")
@click.option(
    "--group",
    type=click.Choice(["story", "theme"]),
    default="story",
    help="A group for each event, or up to 15 themes and the rest.",
)
@click.option("--granularity", type=float, help="Between 0 and 1; higher gives smaller groups.")
@click.option("--algorithm", help="The story algorithm, if not the configured one.")
@read_options
@json_option
@pass_session
def cluster(session: Session, /, file: str, as_json: bool, **given: Any) -> None:
    """Group up to 2,000 hits of any search engine into stories or themes, and store nothing.

    FILE is in any format that `index` reads, such as an Elasticsearch reply; - is standard input.
    """
    from storyloom.indexer.pipeline import read_pages
    from storyloom.plugins.stories.hit_requests import MAX_HITS, ClusterOptions
    from storyloom.plugins.stories.hits import HitClusterer

    asked = {name: given.pop(name) for name in ClusterOptions.__struct_fields__}
    options = check_request(asked, ClusterOptions)
    config, registry = session.config, session.registry
    pages, report = read_pages(
        config, registry.readers, [file], limit=MAX_HITS + 1, options=ReadOptions(**given)
    )
    if report.problems:
        raise InputError(str(report.problems[0]))
    if len(pages) > MAX_HITS:
        raise InputError(f"{file} has over {MAX_HITS:,} hits: use `storyloom index` and `run`")
    distinct = {page.id: page for page in pages}
    if repeated := len(pages) - len(distinct):
        tell(f"{counted(repeated, 'hit')} replaced by a later one with the same id or URL.")
    result = HitClusterer(config, registry).group(list(distinct.values()), options)
    if as_json:
        print_json(result)
        return
    for group in result.groups:
        del group.hits[_SHOWN_HITS:]
    print_result(result, page=1)
