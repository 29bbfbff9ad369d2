"""The plugin framework: hooks, the registry, and running jobs."""
