"""One Markov chain of the website topic model (the paper's Algorithm 3)."""

from functools import cache

import numpy as np
from scipy.special import gammaincinv

from storyloom.algorithms.interests import sampler
from storyloom.algorithms.interests.event import Model, shares
from storyloom.algorithms.interests.settings import InterestsSettings
from storyloom.algorithms.matrices import Floats, Matrix, arrays, with_values


@cache
def _gamma_quantiles(shape: float) -> Floats:
    quantiles: Floats = gammaincinv(shape, (np.arange(4096) + 0.5) / 4096)
    return quantiles.clip(1e-15).astype(np.float32)


class Chain:
    def __init__(
        self, counts: Matrix, published: Matrix, start: Floats, settings: InterestsSettings
    ) -> None:
        """`start` is a first guess at each page's shares of the sub-topics."""
        self._settings = settings
        self._random = np.random.Generator(np.random.SFC64(settings.seed))
        # A reprinted page's prior is the mean of its sites' interests.
        parts = with_values(published, 1 / published.sum(axis=0)[published.indices])
        self._counts, self._published = arrays(counts), arrays(parts)
        alpha, beta, self._gamma = map(float, (settings.alpha, settings.beta, settings.gamma))
        self._priors = alpha, beta, self._gamma, _gamma_quantiles(beta)
        self._state = (
            shares(published @ start + alpha),
            np.ascontiguousarray(start * counts.sum(axis=1)[:, None], np.float32),
            np.ascontiguousarray(counts.T @ start, np.float32),
        )

    def advance(self, sweeps: int) -> sampler.State:
        """The sums of the states passed through."""
        data = self._counts, self._published
        return sampler.run_sweeps(sweeps, data, self._priors, self._state, self._random)

    def run(self) -> Model:
        """Burn in, then average the samples."""
        settings = self._settings
        self.advance(settings.burn_in)
        theta, by_page, by_word = (
            sums / settings.samples for sums in self.advance(settings.samples)
        )
        priors = sampler.page_priors(theta, self._published, len(by_page), self._gamma)
        return Model(shares(by_word.T + settings.beta), shares(by_page + priors), shares(theta))
