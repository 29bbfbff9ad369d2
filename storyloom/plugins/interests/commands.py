"""The `interests` command."""

from typing import TYPE_CHECKING, Any, get_args

import click

from storyloom.algorithms.interests.settings import Method
from storyloom.search.request import check_request
from storyloom.toolkit.options import filter_options
from storyloom.toolkit.terminal import Session, json_option, pass_session, print_json, tell

if TYPE_CHECKING:
    from storyloom.plugins.interests.service import Interests

_VIEWS = {
    "overview": "the sub-topics, and each site's interests (the default)",
    "timeline": "how they change; --site, --period",
    "ranking": "the best sites for a --subtopic or some --words",
    "pages": "the pages behind a --subtopic; --site",
    "outliers": "sites that push one sub-topic far more than the others, or pass one over",
    "site": "what a --site takes up and passes over; with no event, in all topics",
    "similar": "the sites most like a --site; with no event, in all topics",
    "topics": "the topics that `run` has mined; needs no event",
    "keywords": "the links between the sub-topics' keywords",
    "stability": "how alike each site's interests are from day to day (Sim_s)",
    "graphml": "one --layer of the network, as GraphML",
}


@click.command(
    epilog="\b\nViews:\n" + "\n".join(f"  {view:10} {what}" for view, what in _VIEWS.items())
)
@click.argument("view", metavar="[VIEW]", type=click.Choice(list(_VIEWS)), default="overview")
@click.option("--query", "q", metavar="Q", help="The event is the pages that match.")
@click.option("--all", "everything", is_flag=True, help="The event is every page.")
@filter_options
@click.option("--among", metavar="SITE", multiple=True, help="The event is these sites' pages.")
@click.option("--method", type=click.Choice(get_args(Method)), help="Default clusters.")
@click.option("--subtopics", type=int, help="For `clusters` and `wtm`; by default it chooses.")
@click.option("--rho", type=float, help="For `iterative`, from 0 to 1; default 0.4.")
@click.option("--subtopic", type=int, help="A sub-topic's id in the overview.")
@click.option("--map", help="The overview's `map`, to be told if --subtopic is outdated.")
@click.option("--others", is_flag=True, help="`pages` of every site but --site.")
@click.option("--since", metavar="DAY", help="`pages` from this day.")
@click.option("--until", metavar="DAY", help="`pages` up to this day.")
@click.option("--touching", is_flag=True, help="Also `pages` with a tenth on the sub-topic.")
@click.option("--words", help="What to rank sites for, written as a query.")
@click.option("--period", type=click.Choice(["day", "week", "month"]))
@click.option("--layer", type=click.Choice(["keywords", "pages", "sites"]))
@click.option("--page", type=int, help="Which page of `pages` or of topics.")
@click.option("--size", type=int, help="How many pages, ranked sites or topics; default 20.")
@click.option("--csv", "as_csv", is_flag=True, help="Print CSV.")
@json_option
@pass_session
def interests(
    session: Session, /, view: str, everything: bool, as_csv: bool, as_json: bool, **options: Any
) -> None:
    """Show which site cares about which side of an event."""
    from storyloom.plugins.interests.service import Interests
    from storyloom.plugins.interests.tables import print_csv, print_tables, remarks

    options["min_sites"] = options["min_sites"] or None
    values = {
        name.removesuffix("_day"): value
        for name, value in options.items()
        if value not in (None, (), {}) and value is not False
    }
    has_event = everything or bool(values.keys() & {"topic", "q", "story", "entity", "meta"})
    if everything and values.keys() & {"topic", "q"}:
        raise click.UsageError("--all goes with neither --topic nor --query")
    if not has_event and view not in ("site", "similar", "topics"):
        raise click.UsageError("name the event with --topic ID, --query Q or --all")
    if as_csv + as_json + (view == "graphml") > 1:
        raise click.UsageError("choose one of --csv, --json and `graphml`")
    result = _answer(Interests(session.loom, guarded=False), view, values, has_event)
    if view == "graphml":
        click.echo(result, nl=False)
        return
    if as_json:
        print_json(result)
    elif as_csv:
        print_csv(view, result)
    else:
        print_tables(view, result)
    for remark in remarks(result):
        tell(remark)


def _answer(service: "Interests", view: str, values: dict[str, Any], has_event: bool) -> Any:
    from storyloom.plugins.interests import requests

    site = None
    if view in ("site", "similar"):
        if len(sites := values.pop("site", ())) != 1:
            raise click.UsageError(f"`{view}` needs one --site")
        site = sites[0]
    if "among" in values and view not in ("timeline", "pages"):
        values["site"] = (*values.get("site", ()), *values.pop("among"))
    if site is not None and has_event:
        return service.site(site, check_request(values, requests.Scope))
    if site is not None:
        return service.profile(site, check_request(values, requests.TopicsRequest))
    kinds: dict[str, Any] = {
        "timeline": requests.TimelineRequest,
        "ranking": requests.RankingRequest,
        "pages": requests.PagesRequest,
        "graphml": requests.GraphRequest,
        "topics": requests.TopicsRequest,
    }
    return getattr(service, view)(check_request(values, kinds.get(view, requests.Scope)))
