"""One Markov chain of the website topic model (the paper's Algorithm 3)."""

import numpy as np
from scipy.special import gammaincinv

from storyloom.plugins.interests import sampler
from storyloom.plugins.interests.event import Model, shares
from storyloom.plugins.interests.settings import InterestsSettings
from storyloom.plugins.matrices import Floats, Matrix, arrays

_QUANTILES = (np.arange(4096) + 0.5) / 4096


class Chain:
    def __init__(
        self, counts: Matrix, published: Matrix, start: Floats, settings: InterestsSettings
    ) -> None:
        """`start` is a first guess at each page's shares of the sub-topics."""
        self._settings, self._counts = settings, arrays(counts)
        self._random = np.random.Generator(np.random.SFC64(settings.seed))
        self._published = arrays(published)
        # A reprinted page's prior is the mean of its sites' interests.
        self._publishers = (published / published.sum(axis=0)).T.tocsr()
        self._unused = np.maximum(gammaincinv(settings.beta, _QUANTILES), 1e-15).astype(np.float32)
        self.theta = shares(published @ start + settings.alpha)
        self.by_page = np.ascontiguousarray(start * counts.sum(axis=1)[:, None], np.float32)
        self.by_word = np.ascontiguousarray(counts.T @ start, np.float32)
        self._eta, self._phi = np.empty_like(self.by_page), np.empty_like(self.by_word)

    def sweep(self) -> None:
        settings, random = self._settings, self._random
        sampler.draw_phi(self.by_word, settings.beta, self._unused, self._phi, random)
        sampler.draw_theta(
            self.theta, self._published, self.by_page, settings.alpha, settings.gamma, random
        )
        sampler.draw_eta(self._prior(), self.by_page, self._eta, random)
        sampler.draw_assignments(
            self._counts, self._eta, self._phi, self.by_page, self.by_word, random
        )

    def _prior(self) -> Floats:
        prior: Floats = self._publishers @ (self._settings.gamma * self.theta)
        return prior

    def run(self) -> Model:
        """Burn in, then average the samples."""
        settings = self._settings
        for _ in range(settings.burn_in):
            self.sweep()
        theta, by_page, by_word = map(np.zeros_like, (self.theta, self.by_page, self.by_word))
        for _ in range(settings.samples):
            self.sweep()
            theta += self.theta
            by_page += self.by_page
            by_word += self.by_word
        self.theta = shares(theta)
        return Model(
            shares(by_word.T / settings.samples + settings.beta),
            shares(by_page / settings.samples + self._prior()),
            self.theta,
        )
