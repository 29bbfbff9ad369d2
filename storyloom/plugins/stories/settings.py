"""Settings of the `stories` job."""

from storyloom.config import Settings


class StoriesSettings(Settings, frozen=True):
    algorithm: str = "learned"
