"""From a query to stories, timelines and snippets."""
