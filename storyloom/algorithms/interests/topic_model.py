"""The website topic model: choose the number of sub-topics and a start, then sample."""

from storyloom.algorithms.interests.clusters import cluster_pages
from storyloom.algorithms.interests.event import Event, Model
from storyloom.algorithms.interests.gibbs import Chain
from storyloom.algorithms.interests.settings import InterestsSettings


def website_topic_model(event: Event, settings: InterestsSettings) -> Model:
    """An event's sub-topics, and each page's and site's shares of them.

    A site's interests are the prior of its pages' shares, from which their words are drawn. Gibbs
    sampling fits the model. Xuan, Luo, Lu and Zhang (2017), Algorithm 3.

    It starts from `cluster_pages`. From a random start the chain stays for thousands of sweeps
    where two subjects share one sub-topic and another is split.
    """
    start = cluster_pages(event, settings.subtopics, settings.seed)
    return Chain(event.counts, event.published, start, settings).run()
