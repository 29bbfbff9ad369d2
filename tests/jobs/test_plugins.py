import shutil
import subprocess
import sys
import types

import pytest

from storyloom.errors import PluginError
from storyloom.plugins import Algorithm, Analyser, Job, hookimpl
from tests.support import ROOT, SAMPLE, Cli, groups_of


@pytest.fixture
def with_plugin(open_loom, monkeypatch):
    def with_plugin(**offers):
        module = types.ModuleType("homemade")
        for hook, offered in offers.items():
            setattr(module, f"register_{hook}", hookimpl(lambda *, offered=offered: offered))
        monkeypatch.setitem(sys.modules, "homemade", module)
        return open_loom(plugins=["homemade"])

    return with_plugin


def fail(*_):
    raise ZeroDivisionError("on purpose")


def test_the_example_plugin_installs_and_runs(tmp_path):
    shutil.copytree(ROOT / "examples/tickers", tmp_path / "source")
    install = [
        "pip",
        "install",
        "-q",
        "--no-index",
        "--no-build-isolation",
        "--target",
        "site",
        "./source",
    ]
    subprocess.run([sys.executable, "-m", *install], check=True)
    cli = Cli(tmp_path, PYTHONPATH=str(tmp_path / "site"))
    (tmp_path / "config.toml").write_text("[jobs.tickers]\nfewest_stories = 2")
    lines = [
        "2021-03-01|$ACME opens a mine",
        "2021-09-01|Strike hits $ACME",
        "2021-09-01|$ZED sold",
    ]
    (tmp_path / "day.wire").write_text("\n".join(lines))
    cli("index", "day.wire")
    assert [report["job"] for report in cli.json("run", "tickers")] == ["stories", "tickers"]
    with cli.serving() as http:
        assert {name: len(ids) for name, ids in http.get("/api/tickers").items()} == {"$ACME": 2}
        cli("run", "--algorithm", "by-ticker")
        assert [group["size"] for group in http.get("/api/search", entity="$ACME")["groups"]] == [2]
        assert http.get("/api/tickers") == {}
    assert "tickers: reader wire" in cli("plugins").stdout


def test_a_failing_job_is_named_and_keeps_its_last_results(with_plugin):
    def count(context):
        context.save("pages", (context.load("pages") or 0) + len(list(context.pages())))
        if context.store.count() > 1:
            fail()

    loom = with_plugin(jobs=[Job("after", fail, requires=("count",)), Job("count", count)])
    loom.add([{"title": "one"}])
    loom.run("count")
    loom.add([{"title": "two"}])
    reports = {report.job: report for report in loom.run()}
    assert reports["count"].error == "job `count` failed: ZeroDivisionError: on purpose"
    assert (reports["after"].status, reports["stories"].status) == ("skipped", "done")
    assert loom.result("count", "pages") == 1
    assert len(loom.store.pending("count")) == 1


@pytest.mark.parametrize("cluster", [fail, lambda *_: [0]])
def test_a_failing_algorithm_leaves_the_stories_in_service(with_plugin, cluster):
    loom = with_plugin(algorithms=[Algorithm("broken", cluster)])
    loom.index(SAMPLE)
    loom.run()
    before = groups_of(loom), loom.search().groups
    assert "algorithm `broken` failed" in loom.run("stories", algorithm="broken")[0].error
    assert (groups_of(loom), loom.search().groups) == before


def test_a_failing_analyser_is_named_with_the_record(with_plugin):
    picky = Analyser("picky", lambda page, analysis: fail() if page.title == "bad" else analysis)
    report = with_plugin(analysers=[picky]).add([{"title": "good"}, {"title": "bad"}])
    assert (report.added, report.problems[0].line) == (1, 2)
    assert "analyser `picky` failed" in report.problems[0].cause


def test_a_plugin_that_cannot_load_is_named_and_search_goes_on(loom, open_loom):
    loom.add([{"title": "still here"}])
    broken = open_loom(plugins=["not_installed"])
    with pytest.raises(PluginError, match="plugin `not_installed`"):
        broken.run()
    assert broken.search("here").total == 1


@pytest.mark.parametrize(
    ("requires", "cause"), [("b", "require each other"), ("z", "no plugin offers")]
)
def test_impossible_dependencies(with_plugin, requires, cause):
    loom = with_plugin(jobs=[Job("a", fail, (requires,)), Job("b", fail, ("a",))])
    with pytest.raises(PluginError, match=cause):
        loom.run()
