"""The manual's examples run, and it leaves nothing out. test_config.py does so for settings."""

import os
import re
import subprocess
import sys
from pathlib import Path

import click
import pytest

from storyloom.cli.main import cli as commands
from storyloom.config import Config
from storyloom.jobs import hooks
from storyloom.jobs.registry import Registry
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted(ROOT.glob("docs/*.md"))]


def blocks(page, language):
    return re.findall(rf"^```{language}\n(.*?)^```", (ROOT / page).read_text(), re.M | re.S)


def shell(script):
    path = f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}"
    return subprocess.run(
        ["bash", "-e", "-c", script],
        env=os.environ | {"PATH": path},
        check=True,
        stdout=subprocess.PIPE,
        text=True,
    ).stdout


def test_the_readme(cli):
    making, own_news, *_ = blocks("README.md", "sh")
    for line in making.splitlines():  # test_install.py runs the demo
        assert "/bin/" in shell(f"cd '{ROOT}'; MAKEFLAGS=--dry-run {line}")
    activate, *steps, serve = own_news.splitlines()
    assert activate.startswith(". .venv/bin/activate") and serve.startswith("storyloom serve")
    assert "Ship blocks canal" in shell("\n".join(steps))
    with cli.serving() as http:
        assert http.get(serve.partition("GET ")[2])["total"] == 1


def test_the_plugin_tutorial(open_loom):
    open_loom("storyloom-data").add([{"title": "Ship blocks canal"}, {"title": "台风登陆"}])
    Path("languages.py").write_text(blocks("docs/plugins.md", "python")[0])
    assert "{'en': 1, 'zh': 1}" in shell(blocks("docs/plugins.md", "sh")[0])


def test_the_python_example(capsys):
    exec(blocks("docs/search.md", "python")[0], {})
    assert capsys.readouterr().out.startswith("Ship blocks canal 1")


def test_every_hook_is_in_the_table_of_hooks():
    specified = {name for name, value in vars(hooks).items() if hasattr(value, "storyloom_spec")}
    listed = re.findall(r"^\| `(register_\w+)` \|", (ROOT / "docs/plugins.md").read_text(), re.M)
    assert set(listed) == specified


def names_of(commands, before=""):
    for name, command in commands.items():
        if isinstance(command, click.Group):
            yield from names_of(command.commands, f"{name} ")
        else:
            yield before + name


@pytest.mark.parametrize(
    "command", [*names_of(commands.commands), *names_of(Registry(Config()).commands())]
)
def test_every_command_is_shown(command):
    assert any(re.search(rf"(`|storyloom ){command}\b", page.read_text()) for page in PAGES)


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_links_lead_somewhere_and_the_readme_lists_the_page(page):
    for file, anchor in re.findall(r"\]\((?!https?:)([^)#]*)#?([^)]*)\)", page.read_text()):
        target = page.parent / (file or page.name)
        assert target.exists()
        if anchor:
            headings = re.findall(r"^#+ (.*)", target.read_text().lower(), re.M)
            assert anchor in [re.sub(r"[^\w -]", "", each).replace(" ", "-") for each in headings]
    assert page == PAGES[0] or f"(docs/{page.name})" in PAGES[0].read_text()
