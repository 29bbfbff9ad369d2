import json
import shutil
import subprocess
import sys
import types

import pytest

from storyloom import plugins
from storyloom.errors import PluginError
from storyloom.plugins import Algorithm, Analyser, Job, Panel, hookimpl
from storyloom.server.app import create_app
from tests.support import ROOT, SAMPLE, Cli, groups_of


@pytest.fixture
def with_hooks(open_loom, monkeypatch):
    def with_hooks(**hooks):
        module = types.ModuleType("homemade")
        vars(module).update(hooks)
        monkeypatch.setitem(sys.modules, "homemade", module)
        return open_loom(plugins=["homemade"])

    return with_hooks


@pytest.fixture
def with_plugin(with_hooks):
    def offering(offered):
        return hookimpl(lambda: offered)

    return lambda **offers: with_hooks(
        **{f"register_{hook}": offering(offered) for hook, offered in offers.items()}
    )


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
        stories = cli("tickers").stdout
        assert json.loads(stories) == http.get("/api/tickers")
        status, headers, page = http.send("GET", "/tickers?hl=zh")
        assert (status, "Content-Security-Policy" in headers) == (200, True)
        assert '<a href="/tickers">股票代码</a>' in page.decode() and b"$ACME" in page
        assert b"<h2>Tickers" in http.send("GET", f"/story/{json.loads(stories)['$ACME'][0]}")[2]
        cli("run", "--algorithm", "by-ticker")
        assert [group["size"] for group in http.get("/api/search", entity="$ACME")["groups"]] == [2]
        assert http.get("/api/tickers") == {}
    assert "tickers: reader wire" in cli("plugins").stdout
    assert "each ticker's stories" in cli("--help").stdout


def test_the_released_example_runs_from_beside_the_config(cli, tmp_path):
    (tmp_path / "etc").mkdir()
    shutil.copy(ROOT / "tests/data/released_tickers.py", tmp_path / "etc")
    (tmp_path / "etc/config.toml").write_text('plugins = ["released_tickers"]')
    (tmp_path / "day.wire").write_text("2021-03-01|$ACME opens a mine")
    cli.environment["STORYLOOM_CONFIG"] = "etc/config.toml"
    cli("index", "day.wire")
    cli("run", "tickers", "--algorithm", "by-ticker")
    with cli.serving() as http:
        assert list(http.get("/api/tickers")) == ["$ACME"]


def test_hooks_are_dispatched_by_pluggy(with_hooks):
    def wrapper():
        results = yield
        return [*results, [Job("wrapped", fail)]]

    loom = with_hooks(
        register_analysers=hookimpl(lambda: [Analyser("early", fail)], tryfirst=True),
        register_jobs=hookimpl(wrapper, wrapper=True),
    )
    assert list(loom.registry.analysers) == ["early", "text"]
    assert loom.registry.describe()[-1].offers == ["analyser early", "job wrapped"]


def test_a_failing_hook_names_its_plugin(with_hooks):
    with pytest.raises(PluginError, match="plugin `homemade` failed: ZeroDivisionError"):
        with_hooks(register_jobs=hookimpl(lambda: fail())).run()


def test_a_failing_panel_is_left_out_and_logged(with_plugin, caplog):
    client = create_app(with_plugin(panels=[Panel("empty", "any.html", fail)])).test_client()
    assert "no news here yet" in client.get("/").text
    assert "plugin `homemade`" in caplog.text


def test_deleted_pages_return_by_hand_but_not_through_a_source(with_plugin):
    page = {"id": "a", "title": "Walrus seen"}
    loom = with_plugin(jobs=[Job("poll", lambda context: context.loom.add([page]), is_source=True)])
    loom.run("poll")
    assert loom.admin.delete(["a"]).pages == 1
    assert loom.run("poll")[0].succeeded and loom.store.count() == 0
    assert loom.add([page]).added == 1


@pytest.mark.parametrize("off", ["feeds", "interests"])
def test_the_rest_runs_with_a_plugin_switched_off(cli, tmp_path, off):
    settings = (ROOT / "config.toml").read_text()
    switched = settings.replace("disabled_plugins = []", f"disabled_plugins = ['{off}']")
    (tmp_path / "config.toml").write_text(switched)
    cli("index", SAMPLE)
    jobs = {report["job"] for report in cli.json("run")}
    assert {"feeds", "stories", "topics", "interests"} - jobs == {off}
    assert "No such command" in cli(off, status=2).stderr


def test_every_public_name_is_there():
    assert all(getattr(plugins, name) for name in plugins.__all__)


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


def test_an_analyser_can_take_batches_and_one_page_fails_alone(with_plugin):
    sizes = []

    def batch(pages, analyses):
        sizes.append(len(pages))
        return fail() if any(page.title == "bad" for page in pages) else analyses

    loom = with_plugin(analysers=[Analyser("picky", fail, analyse_batch=batch)])
    assert loom.add([{"title": "one"}, {"title": "two"}]).added == 2
    assert sizes == [2]
    report = loom.add([{"title": "good"}, {"title": "bad"}])
    assert (report.added, [problem.line for problem in report.problems]) == (1, [2])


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
