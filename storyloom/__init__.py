"""News search that answers with stories on a timeline."""

from storyloom.api import Storyloom
from storyloom.errors import StoryloomError

__all__ = ["Storyloom", "StoryloomError"]
