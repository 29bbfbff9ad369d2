"""Five minutes under wrk, while pages are added over HTTP and the schedule runs the plugins."""

import json
import re
import shutil
import subprocess
import time
from functools import partial
from urllib.parse import quote

import psutil

from benchmarks.harness import Bench, command, get, server
from benchmarks.searching import query_words

SECONDS, CONNECTIONS = 300, 32
_PAUSE_SECONDS, _PAGES_AT_ONCE = 5, 20
_SCRIPT = """
paths = {%s}
request = function() return wrk.format("GET", paths[math.random(#paths)]) end
"""


def resident(server_pid: int) -> tuple[float, float]:
    """Megabytes of the web workers and of the schedule, not counting mapped index files."""
    sizes = {False: 0, True: 0}
    for child in psutil.Process(server_pid).children():
        used = child.memory_info()
        sizes["scheduler" in " ".join(child.cmdline())] += used.rss - used.shared
    return sizes[False] / 1e6, sizes[True] / 1e6


def measure(bench: Bench) -> None:
    if not shutil.which("wrk"):
        print("skipped: install wrk")
        return
    pages = sorted(bench.pages("speed/zh-year"), key=lambda page: page["published"])
    late = SECONDS // _PAUSE_SECONDS * _PAGES_AT_ONCE
    folder, samples, added = bench.folder(), [], len(pages) - late
    command(folder, "index", bench.write(pages[:added]))
    command(folder, "run")
    paths = (f'"/api/search?q={quote(word)}"' for word in query_words(pages, 3000, seed=10))
    (folder / "paths.lua").write_text(_SCRIPT % ", ".join(paths))
    with server(folder, STORYLOOM_SCHEDULE__ENABLED="true") as connection:
        address = f"{connection.host}:{connection.port}"

        call = partial(get, connection)
        options = [
            "-t1",
            f"-c{CONNECTIONS}",
            f"-d{SECONDS}",
            "--timeout=10",
            "--latency",
            "-s",
            "paths.lua",
        ]
        wrk = subprocess.Popen(
            ["wrk", *options, f"http://{address}"], cwd=folder, stdout=subprocess.PIPE, text=True
        )
        while wrk.poll() is None:
            call("/api/admin/pages", {"pages": pages[added : added + _PAGES_AT_ONCE]})
            added += _PAGES_AT_ONCE
            samples.append(
                (*resident(connection.pid), json.loads(call("/api/search?size=1"))["unclustered"])
            )
            time.sleep(_PAUSE_SECONDS)
        failed_jobs = len(re.findall(rb"job_failed\S+ 1", call("/metrics")))
    report = wrk.communicate()[0]
    print(report)
    fifth = len(samples) // 5
    peaks = [
        list(map(max, zip(*samples[n * fifth : (n + 1) * fifth], strict=True))) for n in range(5)
    ]
    for name, values in zip(
        ("web workers, MB", "schedule, MB", "unclustered pages"),
        zip(*peaks, strict=True),
        strict=True,
    ):
        print(f"{name}, the most in each minute:", *(f"{value:.0f}" for value in values))
    errors = sum(map(int, re.findall(r"(?:connect|read|write|timeout|responses:) (\d+)", report)))
    bench.target("errors and failed jobs", errors + failed_jobs, most=0)
    bench.target(
        "grouped searches a second",
        float(re.findall(r"Requests/sec:\s+(\S+)", report)[0]),
        least=300,
    )
    bench.target("web workers' memory, last minute to third", peaks[4][0] / peaks[2][0], most=1.05)
