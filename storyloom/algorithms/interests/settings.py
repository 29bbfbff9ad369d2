"""Settings of the methods, for the `interests` job and for mining on request."""

from typing import Annotated, Literal, TypeAlias

from msgspec import Meta

from storyloom.config import Count, Fraction, Positive, Settings

MOST_SUBTOPICS = 50
Method: TypeAlias = Literal["clusters", "intuitive", "iterative", "wtm"]
# The methods that can be told how many sub-topics to find.
SIZED_METHODS: tuple[Method, ...] = ("clusters", "wtm")
Prior = Annotated[float, Meta(ge=0.001, le=1000)]


class InterestsSettings(Settings, frozen=True):
    method: Method = "clusters"
    min_pages: Annotated[int, Meta(ge=4)] = 12
    min_sites: Annotated[int, Meta(ge=2)] = 3
    max_pages: Annotated[int, Meta(ge=4, le=10_000)] = 5000
    concurrent_requests: Count = 1
    seed: Count = 0
    rho: Fraction = 0.4
    subtopics: Annotated[int, Meta(ge=0, le=MOST_SUBTOPICS)] = 0
    alpha: Prior = 0.1
    beta: Prior = 0.1
    gamma: Prior = 0.01
    burn_in: Count = 100
    samples: Positive = 200

    @property
    def fixed_subtopics(self) -> int:
        """Their number, or 0 if the method chooses it."""
        return self.subtopics if self.method in SIZED_METHODS else 0
