"""The settings of the two jobs."""

from typing import Annotated

from msgspec import Meta

from storyloom.plugins import Settings

CHANGES_JOB, WEBHOOKS_JOB = "changes", "webhooks"


class ChangesSettings(Settings, frozen=True):
    keep: Annotated[int, Meta(ge=1)] = 100_000
    fresh_days: Annotated[float, Meta(gt=0, le=100_000)] = 3.0
    most_at_once: Annotated[int, Meta(ge=1, le=10_000)] = 50


class WebhooksSettings(Settings, frozen=True):
    timeout_seconds: Annotated[float, Meta(gt=0, le=600)] = 10.0
    retry_seconds: Annotated[float, Meta(ge=0, le=86_400)] = 30.0
    give_up_days: Annotated[float, Meta(gt=0, le=365)] = 3.0
