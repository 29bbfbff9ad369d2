"""How a correction lasts: it pins pages to a story id."""

from msgspec import Struct

PINS_SHELF = "corrections.pins"


class Pin(Struct):
    story: str
    # A page that an editor had to move misleads the algorithm, so it takes no others along.
    leads: bool = True
