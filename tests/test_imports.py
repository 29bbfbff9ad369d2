"""What the layers in .importlinter cannot say. Imports for types and inside functions count."""

from graphlib import TopologicalSorter

import grimp
import pytest


@pytest.fixture(scope="module")
def imports():
    graph = grimp.build_graph("storyloom", cache_dir=None)
    return {module: graph.find_modules_directly_imported_by(module) for module in graph.modules}


def plugin_of(module):
    return module.split(".")[2] if module.startswith("storyloom.plugins.") else None


def test_no_modules_import_each_other_in_a_circle(imports):
    assert len(list(TopologicalSorter(imports).static_order())) == len(imports)


def test_only_the_api_imports_a_built_in_plugin(imports):
    outsiders = {
        module
        for module, imported in imports.items()
        if set(map(plugin_of, imported)) - {None, plugin_of(module)}
    }
    assert outsiders == {"storyloom.api"}


def test_help_loads_no_heavy_library(cli):
    cli.environment["PYTHONPROFILEIMPORTTIME"] = "1"
    loaded = {line.rpartition("|")[2].strip() for line in cli("--help").stderr.splitlines()}
    assert "click" in loaded and not loaded & {"numpy", "flask", "tantivy", "urllib3"}
