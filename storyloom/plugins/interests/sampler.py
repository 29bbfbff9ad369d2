"""The compiled steps of the website topic model's Gibbs sampler (equations 18 to 21)."""

import math

import numpy as np
from numpy.random import Generator

from storyloom.plugins.kernels import Array, Csr, compiled

# Keeps products of phi and eta clear of subnormal numbers, on which processors are slow.
_TINY = 1e-15


@compiled
def draw_assignments(
    counts: Csr, eta: Array, phi: Array, by_page: Array, by_word: Array, random: Generator
) -> None:
    """Equation 20. Only the numbers of words given to each sub-topic are kept."""
    ends, words, repeats = counts
    size = eta.shape[1]
    running = np.empty(size, np.float32)
    by_page[:] = 0
    by_word[:] = 0
    for page in range(len(ends) - 1):
        mixture = eta[page]
        for at in range(np.uint64(ends[page]), np.uint64(ends[page + 1])):
            word = np.uint64(words[at])  # unsigned indices need no check for wrapping around
            total = np.float32(0)
            for topic in range(size):
                total += mixture[topic] * phi[word, topic]
                running[topic] = total
            for _ in range(int(repeats[at])):
                target = np.float32(random.random()) * total
                chosen = np.uint64(0)
                for topic in range(size):  # counting beats a search, whose branch is unpredictable
                    chosen += np.uint64(running[topic] < target)
                by_page[page, chosen] += 1
                by_word[word, chosen] += 1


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
    """Equation 19."""
    for page in range(len(eta)):
        total = 0.0
        for topic in range(eta.shape[1]):
            eta[page, topic] = random.standard_gamma(prior[page, topic] + by_page[page, topic])
            total += eta[page, topic]
        for topic in range(eta.shape[1]):
            eta[page, topic] = max(eta[page, topic] / max(total, _TINY), _TINY)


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
