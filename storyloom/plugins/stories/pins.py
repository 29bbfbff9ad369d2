"""How corrections are stored: pages pinned to a story id, and editors' labels."""

from msgspec import Struct

PINS_SHELF, NAMES_SHELF = "corrections.pins", "corrections.names"


class Pin(Struct):
    story: str
    # A page that an editor had to move misleads the algorithm, so it takes no others along.
    leads: bool = True
