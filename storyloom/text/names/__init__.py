"""People, places and organisations in text."""
