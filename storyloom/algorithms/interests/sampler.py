"""The compiled steps of the website topic model's Gibbs sampler (equations 18 to 21)."""

import math

import numpy as np
from numpy.random import Generator

from storyloom.algorithms.kernels import Array, Csr
from storyloom.runtime.compiling import compiled

# Theta, and the numbers of words in each sub-topic by page and by keyword.
State = tuple[Array, Array, Array]
# Keeps products of phi and eta clear of subnormal numbers, on which processors are slow.
_TINY = 1e-15
_NEGLIGIBLE_DECAY = -math.log(_TINY)


@compiled
def run_sweeps(
    sweeps: int,
    data: tuple[Csr, Csr],
    priors: tuple[float, float, float, Array],
    state: State,
    random: Generator,
) -> State:
    """Advance `state`, and return its sums over the sweeps.

    On a small event, calling each step from Python would cost more than the step.
    """
    (counts, published), (alpha, beta, gamma, unused) = data, priors
    theta, by_page, by_word = state
    sums = np.zeros_like(theta), np.zeros_like(by_page), np.zeros_like(by_word)
    eta, phi = np.empty_like(by_page), np.empty_like(by_word)
    for _ in range(sweeps):
        draw_phi(by_word, beta, unused, phi, random)
        draw_theta(theta, published, by_page, alpha, gamma, random)
        draw_eta(page_priors(theta, published, len(by_page), gamma), by_page, eta, random)
        draw_assignments(counts, eta, phi, by_page, by_word, random)
        np.add(sums[0], theta, sums[0])
        np.add(sums[1], by_page, sums[1])
        np.add(sums[2], by_word, sums[2])
    return sums


@compiled
def page_priors(theta: Array, published: Csr, size: int, gamma: float) -> Array:
    """Gamma x theta for each page. `published` holds each site's part in it, 1 unless reprinted."""
    ends, pages, parts = published
    priors = np.zeros((size, theta.shape[1]))
    for site in range(len(theta)):
        for at in range(ends[site], ends[site + 1]):
            for topic in range(theta.shape[1]):
                priors[pages[at], topic] += gamma * parts[at] * theta[site, topic]
    return priors


@compiled
def draw_assignments(
    counts: Csr, eta: Array, phi: Array, by_page: Array, by_word: Array, random: Generator
) -> None:
    """Equation 20. Only the numbers of words given to each sub-topic are kept."""
    ends, words, repeats = counts
    running, mixture = np.empty(eta.shape[1], np.float32), np.empty(eta.shape[1], np.float32)
    topics = np.empty(eta.shape[1], np.uint64)  # unsigned indices need no check for wrapping
    by_page[:] = 0
    by_word[:] = 0
    for page in range(len(ends) - 1):
        size = 0  # most pages have a share in only one or two sub-topics
        for topic in range(eta.shape[1]):
            topics[size], mixture[size] = topic, eta[page, topic]
            size += eta[page, topic] > 0
        for at in range(np.uint64(ends[page]), np.uint64(ends[page + 1])):
            word = np.uint64(words[at])
            if size == 1:
                by_page[page, topics[0]] += repeats[at]
                by_word[word, topics[0]] += repeats[at]
                continue
            total = np.float32(0)
            for place in range(size):
                total += mixture[place] * phi[word, topics[place]]
                running[place] = total
            for _ in range(int(repeats[at])):
                target = np.float32(random.random()) * total
                chosen = np.uint64(0)
                for place in range(size - 1):  # a search would have an unpredictable branch
                    chosen += np.uint64(running[place] < target)
                by_page[page, topics[chosen]] += 1
                by_word[word, topics[chosen]] += 1


@compiled
def draw_phi(by_word: Array, beta: float, unused: Array, phi: Array, random: Generator) -> None:
    """Equation 21, with `phi` as keywords x sub-topics.

    Most counts are 0, and their draws come from `unused`, 4,096 quantiles of Gamma(beta).
    """
    words, size = by_word.shape
    flat_counts, flat_phi = by_word.ravel(), phi.ravel()
    used = np.empty(len(flat_counts) + 1, np.uint32)
    found, bits = np.uint64(0), np.uint64(0)
    for at in range(len(flat_counts)):
        if at % 4 == 0:
            bits = np.uint64(random.random() * 2.0**48)
        flat_phi[at] = unused[bits & np.uint64(4095)]
        bits >>= np.uint64(12)
        used[found] = at
        found += np.uint64(flat_counts[at] > 0)
    for at in used[:found]:
        flat_phi[at] = random.standard_gamma(beta + flat_counts[at])
    totals = np.zeros(size, np.float32)
    for word in range(words):
        for topic in range(size):
            totals[topic] += phi[word, topic]
    scale = np.float32(1) / np.maximum(totals, np.float32(_TINY))
    for word in range(words):
        for topic in range(size):
            phi[word, topic] = max(phi[word, topic] * scale[topic], np.float32(_TINY))


@compiled
def draw_eta(prior: Array, by_page: Array, eta: Array, random: Generator) -> None:
    """Equation 19, up to a factor for each page, which equation 20 does not see."""
    for page in range(len(eta)):
        for topic in range(eta.shape[1]):
            shape = prior[page, topic] + by_page[page, topic]
            if by_page[page, topic] > 0 or shape >= 1:
                eta[page, topic] = max(random.standard_gamma(shape), _TINY)
                continue
            # Gamma(a) is Gamma(a + 1) * exp(-E / a), and that factor is mostly as good as 0.
            decay = random.standard_exponential() / shape
            eta[page, topic] = 0
            if decay < _NEGLIGIBLE_DECAY:
                eta[page, topic] = random.standard_gamma(shape + 1) * math.exp(-decay)


@compiled
def draw_theta(
    theta: Array, published: Csr, by_page: Array, alpha: float, gamma: float, random: Generator
) -> None:
    """Equation 18 by Metropolis-Hastings, with eta integrated out; eta must be drawn next.

    The posterior is the same. Given eta, a small weight and its pages' small shares hold each
    other in place, and the chain hardly moves. A proposal shifts weight between two sub-topics,
    by a normal step in their log ratio.
    """
    ends, pages, _ = published
    sites, size = theta.shape
    counts = np.empty((size, len(by_page)), np.float32)  # of the site's pages that use a sub-topic
    users = np.empty(size, np.int64)
    for site in range(sites if size > 1 else 0):
        users[:] = 0
        for page in pages[ends[site] : ends[site + 1]]:
            for topic in range(size):
                counts[topic, users[topic]] = by_page[page, topic]
                users[topic] += by_page[page, topic] > 0
        shift = 1 + int(random.random() * (size - 1))
        for one in range(size):
            other = (one + shift) % size
            step = 2.4 * math.sqrt(1 / (alpha + users[one]) + 1 / (alpha + users[other]))
            old, old_other = theta[site, one], theta[site, other]
            tilted = old * math.exp(step * random.standard_normal())
            scale = (old + old_other) / (tilted + old_other)
            new, new_other = tilted * scale, old_other * scale
            if min(new, new_other) > _TINY:
                # The power is alpha, not alpha - 1, because the step is even in the log ratio.
                gain = alpha * math.log(new * new_other / (old * old_other))
                gain += _fit_gain(counts[one, : users[one]], gamma * old, gamma * new)
                gain += _fit_gain(
                    counts[other, : users[other]], gamma * old_other, gamma * new_other
                )
                if gain > -random.standard_exponential():
                    theta[site, one], theta[site, other] = new, new_other


@compiled
def _fit_gain(counts: Array, old: float, new: float) -> float:
    """The change in the pages' Dirichlet-multinomial log likelihood as one parameter moves."""
    if not len(counts):
        return 0.0
    gain = len(counts) * (math.lgamma(old) - math.lgamma(new))
    for count in counts:
        gain += math.lgamma(new + count) - math.lgamma(old + count)
    return gain
