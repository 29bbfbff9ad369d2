"""Every error that Storyloom raises on purpose. Messages are written for the user."""


class StoryloomError(Exception):
    """The root of the tree."""


class ConfigError(StoryloomError):
    """A setting is unknown or has a wrong value."""


class InputError(StoryloomError):
    """A file, record, query or argument cannot be used."""


class ExpiredError(StoryloomError):
    """A cursor can no longer be followed, so its client has to start again."""


class NotFoundError(StoryloomError):
    """No page or group has this id."""


class StoreError(StoryloomError):
    """The store cannot be opened, read or written."""


class LayoutError(StoreError):
    """The store's index was made for other settings."""


class SkippedHitsError(StoreError):
    """A scroll of a cluster's index ended with fewer hits than it announced."""


class BusyError(StoryloomError):
    """Another process holds the lease."""


class PluginError(StoryloomError):
    """A plugin failed to load or to run."""
