import gzip
import json
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler

import msgspec
import pytest

from storyloom.indexer import pipeline
from storyloom.indexer.report import Watcher
from storyloom.runtime import workers
from tests.support import SAMPLE, hit_ids, sample_pages, write_pages


def exported(loom):
    return [msgspec.structs.replace(page, source=None) for page in loom.export_pages()]


def test_indexing_again_updates_only_what_changed(loom):
    pages = sample_pages()
    assert loom.add(pages).added == len(pages)
    before = {state.id: state.revision for state in loom.store.states()}
    pages[0]["title"] = "Zeppelin lands"
    report = loom.add(pages)
    assert (report.added, report.updated, report.unchanged) == (0, 1, len(pages) - 1)
    changed = {state.id for state in loom.store.states() if state.revision != before[state.id]}
    assert changed == hit_ids(loom, "zeppelin") == {pages[0]["id"]}
    assert loom.search().total == len(pages)


def test_bad_records_are_named_and_good_ones_kept(cli, tmp_path):
    lines = [
        b'{"title": "first"}',
        b'{"title": "cut off',
        b"",
        b"[1]",
        b'{"caption": "no title"}',
        b'{"title": "x", "published": "someday"}',
        '{"title": "台风登陆，多地停课'.encode() + b'\xff"}',
        b"[" * 100_000,
        b'{"title": "x", "deep": ' + b"[" * 40 + b"]" * 40 + b"}",
        b'{"title": {"a": 1}}',
        b'{"title": "last \\ud83d", "rank": NaN}',
    ]
    (tmp_path / "news.jsonl").write_bytes(b"\n".join(lines))
    errors = cli("index", "news.jsonl", "missing.jsonl", status=1).stderr
    causes = {
        2: "not JSON",
        4: "expected one JSON object",
        5: "a page needs",
        6: "`published` 'someday'",
    }
    causes |= {
        7: "not UTF-8",
        8: "the JSON is nested",
        9: "the extra fields are nested",
        10: "`title` must",
    }
    for line, cause in causes.items():
        assert f"news.jsonl, line {line}: {cause}" in errors
    assert "missing.jsonl: cannot read it" in errors
    rows = [json.loads(line) for line in cli("export", "pages").stdout.splitlines()]
    assert [(row["title"], row["meta"]) for row in rows] == [
        ("first", {}),
        ("x", {"published_as_written": "someday"}),
        ("last \ufffd", {"rank": None}),
    ]


def test_a_truncated_archive_keeps_what_it_had(loom, tmp_path):
    packed = gzip.compress((SAMPLE / "en.jsonl").read_bytes())
    (tmp_path / "cut.jsonl.gz").write_bytes(packed[:-200])
    report = loom.index("cut.jsonl.gz")
    assert report.added > 40
    assert "cannot read it" in report.problems[0].cause


def test_folders_standard_input_and_urls(cli, tmp_path):
    (tmp_path / "in/deep").mkdir(parents=True)
    (tmp_path / "in/deep/a.JSONL.gz").write_bytes(gzip.compress(b'{"title": "folder"}'))
    (tmp_path / "in/photo.png").write_bytes(b"\x89PNG")
    write_pages(tmp_path / "web.jsonl", [{"title": "web"}])
    with HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path)) as web:
        threading.Thread(target=web.serve_forever, daemon=True).start()
        url = f"http://127.0.0.1:{web.server_port}/web.jsonl"
        done = cli("index", "in", "-", url, stdin='{"title": "piped"}')
        web.shutdown()
    assert "3 added" in done.stdout
    assert "1 skipped" in done.stdout
    rows = map(json.loads, cli("export", "pages").stdout.splitlines())
    sources = {row["title"]: row["source"] for row in rows}
    assert sources == {"folder": "in/deep/a.JSONL.gz", "piped": "-", "web": url}


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_files_as_windows_saves_them(loom, tmp_path, encoding):
    text = '{"Title": "台风", "URL": "https://a.example/1"}\r\n\r\n'
    (tmp_path / "news.jsonl").write_bytes(text.encode(encoding))
    assert not loom.index("news.jsonl").failed
    [page] = loom.export_pages()
    assert (page.title, page.site, page.meta) == ("台风", "a.example", {})


def test_a_page_needs_only_a_title_or_a_text(loom):
    loom.add([{"title": "Only a title"}, {"text": "Only a text", "published": "", "site": None}])
    assert {(page.published, page.site, page.url) for page in loom.export_pages()} == {(None,) * 3}
    result = loom.search("only")
    assert (result.total, result.undated, result.timeline) == (2, 2, [])
    assert {group.label for group in result.groups} == {"Only a title", "Only a text"}


def test_ids_come_from_the_normalised_url_or_the_content(loom):
    same = [
        "https://www.a.example/x?id=1&utm_source=s#top",
        "http://a.example/x/;jsessionid=9?id=1&from=rss",
    ]
    loom.add({"title": url, "url": url} for url in [*same, "https://a.example/x?id=2"])
    loom.add({"title": "Same", "site": site} for site in ("one", "two", "one"))
    loom.add({"title": title, "url": "n/a"} for title in "ab")
    assert loom.store.count() == 6


def test_exports_read_back_with_extra_fields_unchanged(open_loom, tmp_path):
    extra = {"topic": "sport", "source": "wire", "tags": ["a", {"b": 1.5}], "big": 2**70}
    first, second = open_loom("first"), open_loom("second")
    first.add([*sample_pages(), {"title": "Zeppelin", **extra}])
    assert first.search("zeppelin").groups[0].hits[0].meta == extra
    (tmp_path / "out.jsonl").write_bytes(msgspec.json.Encoder().encode_lines(first.export_pages()))
    second.index("out.jsonl")
    assert exported(second) == exported(first)
    assert first.index("out.jsonl").unchanged == first.store.count()


def test_worker_processes_give_the_same_analysis(open_loom, monkeypatch):
    alone, pooled = (
        open_loom("alone", index={"workers": 1}),
        open_loom("pooled", index={"workers": 2}),
    )
    monkeypatch.setattr(workers, "_CHARACTERS_BEFORE_POOL", 0)
    monkeypatch.setattr(pipeline, "_BATCH_PAGES", 10)
    for loom in (alone, pooled):
        loom.index(SAMPLE)
    assert list(alone.store.scan()) == list(pooled.store.scan())


def test_the_last_record_of_an_id_wins_across_batches(loom, monkeypatch):
    monkeypatch.setattr(pipeline, "_BATCH_PAGES", 1)
    for _ in range(2):
        loom.add([{"id": "p", "title": "old"}, {"id": "p", "title": "new"}])
        assert loom.page("p").title == "new"


def test_the_watcher_hears_what_became_of_each_page(loom):
    heard = {}

    class Listener(Watcher):
        def page(self, line, page_id, outcome, reason=None):
            heard[line] = page_id, outcome, reason

    def admit(pages):
        return {page.id: "blocked" for page in pages if page.title == "spam"}

    loom.add([{"id": "same", "title": "a"}, {"id": "old", "title": "a"}])
    given = [("same", "a"), ("old", "b"), ("new", "a"), ("new", "b"), ("bad", ""), ("no", "spam")]
    indexer = pipeline.Indexer(loom.store, loom.config, [], Listener(), admit)
    report = indexer.index_records(({"id": id, "title": title} for id, title in given), "api")
    assert heard == {
        1: ("same", "unchanged", None),
        2: ("old", "updated", None),
        3: ("new", "skipped", "replaced by a later record with the same id"),
        4: ("new", "added", None),
        6: ("no", "skipped", "blocked"),
    }
    assert (report.skipped["blocked"], report.problems[0].source) == (1, "api")
    assert loom.store.count() == 3
