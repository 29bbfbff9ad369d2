"""A plugin that does the slow imports and says so: a kill after that lands in the real work."""

import sys
from importlib import import_module

import_module("storyloom.plugins.stories.job")
print("ready", file=sys.stderr, flush=True)
