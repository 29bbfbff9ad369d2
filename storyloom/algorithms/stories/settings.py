"""Settings of the two story algorithms."""

from typing import Annotated

from msgspec import Meta

from storyloom.config import Fraction, Positive, Settings


class LearnedSettings(Settings, frozen=True):
    granularity: Annotated[float, Meta(gt=0, lt=1)] = 0.5


class TlficSettings(Settings, frozen=True):
    keyword_weight: Annotated[float, Meta(ge=0)] = 2.0
    pair_count: Positive = 1
    merge_similarity: Fraction = 0.65
    refine_similarity: Fraction = 0.23
    decay_days: Annotated[float, Meta(gt=0)] = 7.0
