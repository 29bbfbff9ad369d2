"""The package as users get it. Its dependencies are borrowed from this environment."""

import shutil
import subprocess
import sys
import sysconfig
import venv

import pytest

from tests.support import ROOT, Cli


def run(*command, cwd=None):
    return subprocess.run(command, cwd=cwd, check=True, stdout=subprocess.PIPE, text=True).stdout


@pytest.mark.parametrize("origin", ["wheel", "git"])
def test_the_demo_runs_outside_the_checkout(tmp_path, origin):
    source = tmp_path / "source"
    shutil.copytree(
        ROOT,
        source,
        ignore=shutil.ignore_patterns(".*", "*.egg-info", "storyloom-*", "build", "__pycache__"),
    )
    if origin == "wheel":
        run(sys.executable, "-m", "build", "--no-isolation", cwd=source)
        [package] = source.glob("dist/*.whl")
    else:
        for step in (["init", "-q"], ["add", "."], ["commit", "-qm", "Test"]):
            run(
                "git",
                "-c",
                "user.name=test",
                "-c",
                "user.email=test@test.example",
                *step,
                cwd=source,
            )
        package = f"git+file://{source}"
    venv.create(tmp_path / "env", symlinks=True)
    [packages] = tmp_path.glob("env/lib/*/site-packages")
    options = ["--no-deps", "--no-index", "--no-build-isolation", "--target", packages]
    run(sys.executable, "-m", "pip", "install", "-q", *options, package)
    (packages / "borrowed.pth").write_text(sysconfig.get_path("purelib"))
    shutil.rmtree(source)
    python = tmp_path / "env/bin/python"
    assert run(python, "-c", "import storyloom; print(storyloom.__file__)").startswith(
        str(packages)
    )
    with Cli(tmp_path, python).serving("demo") as http:
        for query in ("port", "台风"):
            assert http.get("/api/search", q=query, sort="size")["groups"][0]["size"] > 3
        for path in ("/?hl=zh", "/static/base.css", "/api/docs/swagger_bundle.js"):
            assert http.send("GET", path)[0] == 200
    assert not (tmp_path / "storyloom-data").exists()
