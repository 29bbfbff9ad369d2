"""Ways to group pages into stories, and to find reprints."""
