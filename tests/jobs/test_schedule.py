import json
from datetime import UTC, datetime
from zoneinfo import ZoneInfo

import psutil
import pytest

from storyloom.jobs.run_log import KEPT_RUNS, JobReport, log_run, read_logs
from storyloom.jobs.triggers import trigger
from tests.engines import both_stores
from tests.support import ROOT, SAMPLE, eventually


@pytest.fixture
def slow(cli):
    cli.environment |= {"STORYLOOM_PLUGINS": "tests.slow_job", "PYTHONPATH": str(ROOT)}
    log = cli.folder / "runs.log"
    log.touch()
    return lambda: [line.split() for line in log.read_text().splitlines()]


@both_stores
def test_two_workers_and_a_manual_run_never_overlap(cli, slow):
    cli.environment |= {"JOB_SECONDS": "0.7"}
    workers = [cli.start("worker") for _ in range(2)]
    eventually(lambda: len(slow()) >= 2)
    cli("run", "slow")
    eventually(lambda: len(slow()) >= 10)
    for worker in workers:
        worker.terminate()
    assert [(worker.communicate(), worker.returncode)[1] for worker in workers] == [0, 0]
    events = slow()
    assert [["end", pid] for _, pid in events[::2]] == events[1::2]
    assert len({pid for _, pid in events}) >= 2


def test_sigterm_in_a_long_job_frees_its_lease(cli, slow):
    cli.environment |= {"JOB_SECONDS": "600"}
    worker = cli.start("worker")
    eventually(slow)
    worker.terminate()
    log = [json.loads(line) for line in worker.communicate()[1].splitlines()]
    assert (worker.returncode, log[-1]["message"]) == (0, "schedule stopped")
    assert not any(job["running_in"] for job in cli.json("status")["jobs"])


@both_stores
def test_serve_alone_clusters_new_pages_and_keeps_its_schedule_alive(cli):
    cli.environment |= {"STORYLOOM_SCHEDULE__JOBS__STORIES": "1s"}
    with cli.serving() as http:
        server = psutil.Process(http.process.pid)

        def schedules():
            return [
                child for child in server.children() if "scheduler" in " ".join(child.cmdline())
            ]

        eventually(schedules)[0].terminate()
        cli("index", SAMPLE)
        eventually(lambda: http.get("/api/search")["groups"][0]["size"] > 1)
        children = server.children()
        server.kill()
        eventually(
            lambda: not any(child.is_running() and child.status() != "zombie" for child in children)
        )


@pytest.mark.parametrize(
    ("line", "fires"),
    [
        ("30 6 * * 0", "2021-03-07 06:30"),  # a Sunday
        ("0 0 * * 7", "2021-03-07 00:00"),
        ("0 0 * * 1-5", "2021-03-04 00:00"),
        ("0 0 * * sat-sun", "2021-03-06 00:00"),
        ("0 0 20 * fri", "2021-03-05 00:00"),
        ("*/60 * * * *", "2021-03-03 13:00"),
        ("0 */24 * * *", "2021-03-04 00:00"),
        ("0 0 * * 5-0", "2021-03-05 00:00"),
        ("*/15 * * * *", "2021-03-03 12:15"),
    ],
)
def test_cron_lines_mean_what_they_mean_to_cron(line, fires):
    wednesday = datetime(2021, 3, 3, 12, 1, tzinfo=UTC)
    assert f"{trigger(line, UTC).get_next_fire_time(None, wednesday):%F %R}" == fires


@pytest.mark.parametrize(
    ("line", "day", "times"),
    [("30 1 * * *", (11, 7), 1), ("30 2 * * *", (3, 14), 1), ("30 * * * *", (11, 7), 25)],
)
def test_a_change_of_clocks_neither_doubles_nor_skips_a_run(line, day, times):
    zone = ZoneInfo("America/New_York")
    cron, fired = trigger(line, zone), []
    moment = cron.get_next_fire_time(None, datetime(2021, *day, tzinfo=zone))
    while (moment.month, moment.day) == day:
        fired.append(moment.timestamp())
        moment = cron.get_next_fire_time(moment, moment)
    assert len(set(fired)) == len(fired) == times


@pytest.mark.parametrize("setting", ["stories = 'soon'", "stories = '0 0 * * 9'", "storys = '1m'"])
def test_a_bad_schedule_is_named(cli, setting):
    (cli.folder / "config.toml").write_text(f"[schedule.jobs]\n{setting}")
    assert f"schedule.jobs.{setting.split()[0]}" in cli("serve", status=1).stderr


def test_the_run_log_is_bounded_and_idle_runs_push_nothing_out(loom):
    for number in range(KEPT_RUNS + 5):
        log_run(loom.store, JobReport("job", "failed", error=str(number)))
    for _ in range(3):
        log_run(loom.store, JobReport("job", "idle"))
    runs = read_logs(loom.store)["job"].runs
    assert (len(runs), runs[0].status, runs[1].error) == (KEPT_RUNS, "idle", str(KEPT_RUNS + 4))
