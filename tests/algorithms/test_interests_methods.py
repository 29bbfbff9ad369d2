"""The paper's mathematics, on examples whose answers are known."""

import networkx as nx
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import sparse, special
from scipy.optimize import linear_sum_assignment

from storyloom.algorithms.interests import sampler
from storyloom.algorithms.interests.community_methods import intuitive, iterative, moved_nodes
from storyloom.algorithms.interests.event import Event, Model
from storyloom.algorithms.interests.network import build_network, pruned
from storyloom.algorithms.interests.settings import InterestsSettings
from storyloom.algorithms.interests.topic_model import website_topic_model
from storyloom.algorithms.matrices import arrays
from storyloom.plugins.interests.mining import prepare
from storyloom.plugins.interests.stability import site_stability


def bare_event(counts, published):
    matrices = (sparse.csr_array(np.array(rows, np.float32)) for rows in (counts, published))
    words, rows = [""] * len(counts[0]), np.arange(len(counts))
    return Event([], [], words, *matrices, words, rows, rows, np.full(len(rows), -1))


@pytest.fixture
def event(sample):
    return prepare(list(sample.store.scan()), InterestsSettings())[1]


def test_the_layers_are_the_papers_sums_normalised():
    pages, sites = [{0, 1}, {1, 2}, {2, 3}, {0, 1, 3}], [{0, 1}, {1, 2}, {3}]
    rows = ([[n in members for n in range(4)] for members in layer] for layer in (pages, sites))
    network = build_network(bare_event(*rows))

    def cosines(links):
        return np.array(links) / np.sqrt(np.outer(np.diag(links), np.diag(links)))

    def above(links, nodes):
        return cosines([[sum(links[m, n] for m in a for n in b) for b in nodes] for a in nodes])

    keywords = cosines([[sum({a, b} <= p for p in pages) / 4 for b in range(4)] for a in range(4)])
    assert network.keywords == pytest.approx(keywords, abs=1e-6)
    assert network.pages == pytest.approx(above(keywords, pages), abs=1e-6)
    assert network.sites == pytest.approx(above(above(keywords, pages), sites), abs=1e-6)


@given(st.integers(12, 40), st.integers(0, 1000))
def test_pruning_keeps_the_spanning_tree_and_the_strongest_links(size, seed):
    layer = np.random.default_rng(seed).random((size, size))
    layer += layer.T
    np.fill_diagonal(layer, 0)
    wanted = nx.maximum_spanning_tree(nx.from_numpy_array(layer))
    wanted.add_edges_from((a, b) for a in range(size) for b in np.argsort(-layer[a])[:2].tolist())
    assert set(map(frozenset, pruned(layer, 2).edges)) == set(map(frozenset, wanted.edges))


def test_rho_zero_is_the_intuitive_method(event):
    plain, same = intuitive(event, InterestsSettings()), iterative(event, InterestsSettings(rho=0))
    for name in Model.__struct_fields__:
        assert np.array_equal(getattr(plain, name), getattr(same, name)), name
    refined = iterative(event, InterestsSettings())
    assert not np.array_equal(plain.subtopics, refined.subtopics)


def test_partitions_differ_by_their_members_not_their_numbers():
    assert moved_nodes(np.array([0, 0, 1, 1]), np.array([1, 1, 0, 0])) == 0
    assert moved_nodes(np.array([0, 0, 1, 1]), np.array([0, 0, 0, 0])) == 2


@pytest.mark.parametrize("gamma", [0.01, 3])
def test_the_sampler_recovers_theta_and_phi(gamma):
    random = np.random.default_rng(1)
    phi, theta = random.dirichlet([0.1] * 300, 4), random.dirichlet([0.5] * 4, 8)
    sites = np.repeat(range(8), 70)
    counts = [random.multinomial(80, random.dirichlet(theta[s] * gamma) @ phi) for s in sites]
    drawn = bare_event(counts, np.eye(8)[sites].T)
    model = website_topic_model(drawn, InterestsSettings(alpha=0.5, gamma=gamma))
    assert len(model.subtopics) == 4
    distances = np.abs(phi[:, None] - model.subtopics).sum(axis=2) / 2
    true, found = linear_sum_assignment(distances)
    assert distances[true, found].max() < 0.08
    assert np.abs(model.interests[:, found] - theta).mean() < 0.04


def test_the_theta_step_samples_the_exact_posterior():
    by_page, alpha, gamma = np.array([[5, 0], [3, 1], [0, 2], [4, 0]], np.float32), 0.7, 2.0
    grid = np.linspace(0, 1, 2001)[1:-1]
    density = (grid * (1 - grid)) ** (alpha - 1)
    for first, second in by_page:
        density *= special.poch(gamma * grid, first) * special.poch(gamma * (1 - grid), second)
    theta, random, draws = np.full((1, 2), 0.5), np.random.default_rng(0), []
    published = arrays(sparse.csr_array(np.ones((1, 4))))
    for _ in range(10_000):
        sampler.draw_theta(theta, published, by_page, alpha, gamma, random)
        draws.append(theta[0, 0])
    for power in (1, 2):
        exact = np.average(grid**power, weights=density)
        assert np.mean(np.power(draws, power)) == pytest.approx(exact, abs=0.01)


def test_the_seed_decides_the_sample(event):
    first, again, other = (
        website_topic_model(event, InterestsSettings(seed=seed)).interests for seed in (1, 1, 2)
    )
    assert np.array_equal(first, again)
    assert not np.array_equal(first, other)


def test_sim_s_on_paper():
    def day(sites, subtopics, interests):
        return sites, Model(np.array(subtopics), np.empty(0), np.array(interests))

    monday = day(["a", "b"], [[0.5, 0.5, 0], [0, 0, 1]], [[0.8, 0.2], [0, 1]])
    tuesday = day(["a", "b"], [[1, 0, 0], [0, 0.25, 0.75]], [[0.6, 0.4], [1, 0]])
    wednesday = day(["a", "c"], [[1, 0, 0]], [[1], [1]])
    # Monday's sub-topics against Tuesday's are [[0.5, 0.25], [0, 0.75]], so for a:
    # 0.5 x 0.6 + 0.25 x 0.4 + 0 x 0.2 + 0.75 x 0.2 = 0.55. Then 1 x 0.6 + 0 x 0.4 = 0.6.
    found = site_stability([monday, tuesday, wednesday])
    assert [(row.site, row.day_pairs, row.similarity) for row in found] == [
        ("a", 2, 0.575),
        ("b", 1, 0),
    ]
