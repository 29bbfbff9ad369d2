"""The costly work behind a request. Each function can run in a process of its own."""

from contextlib import closing

import networkx as nx

from storyloom.algorithms.interests.network import build_network, communities, pruned
from storyloom.algorithms.interests.settings import InterestsSettings
from storyloom.config import Config
from storyloom.errors import InputError
from storyloom.model import StoredPage
from storyloom.plugins.interests.mining import mine, prepare
from storyloom.plugins.interests.records import Mined, Numbering, set_stage, thinned
from storyloom.plugins.interests.requests import Layer
from storyloom.plugins.interests.results import Stability
from storyloom.plugins.interests.stability import FEWEST_PAGES_A_DAY, daily_stability
from storyloom.store import open_store
from storyloom.store.matching import Condition
from storyloom.store.protocol import Among

_NOT_IN_XML = dict.fromkeys([*range(0x20), 0xFFFE, 0xFFFF], " ")


def mine_matches(
    config: Config,
    condition: Condition,
    settings: InterestsSettings,
    last: Numbering | None,
    watched: str | None,
) -> Mined:
    """`watched` names the question, if a page shows its progress."""
    pages, over_limit = _read(config, condition, settings)
    if watched:
        with closing(open_store(config)) as store:
            set_stage(store, watched, "comparing")
    return mine(pages, settings, config.zone, over_limit, last)


def measure_stability(
    config: Config, condition: Condition, settings: InterestsSettings
) -> Stability:
    overview, event = prepare(_read(config, condition, settings)[0], settings)
    sites = daily_stability(event, settings, config.zone) if event else []
    too_few_days = (
        f"Too little data: no site published on two neighbouring days of those that have "
        f"{FEWEST_PAGES_A_DAY} pages or more."
    )
    return Stability(None if sites else overview.problem or too_few_days, sites)


def write_graphml(
    config: Config, condition: Condition, settings: InterestsSettings, layer: Layer
) -> str:
    overview, event = prepare(_read(config, condition, settings)[0], settings)
    if event is None:
        raise InputError(overview.problem)
    network = build_network(event)
    graph = pruned(getattr(network, layer))
    names = {
        "keywords": {"label": [event.keywords[column] for column in network.columns]},
        "pages": {
            "label": [page[0].headline for page in event.copies],
            "page": [page[0].page.id for page in event.copies],
            "sites": [", ".join(str(copy.page.site) for copy in page) for page in event.copies],
        },
        "sites": {"label": event.sites},
    }[layer]
    for node, community in enumerate(communities(graph, settings.seed).tolist()):
        texts = {name: values[node].translate(_NOT_IN_XML) for name, values in names.items()}
        graph.add_node(node, community=community, **texts)
    return "\n".join(nx.generate_graphml(graph)) + "\n"


def _read(
    config: Config, condition: Condition, settings: InterestsSettings
) -> tuple[list[StoredPage], int]:
    """The pages to mine, and how many more match."""
    with closing(open_store(config)) as store:
        matches = list(store.matching_ids(condition))
        ids = thinned(matches, settings.max_pages)
        return list(store.scan(Among("id", ids))), len(matches) - len(ids)
