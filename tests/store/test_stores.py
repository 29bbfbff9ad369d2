"""What every store must do, and that all of them answer alike."""

import threading
import time
from contextlib import closing

import msgspec
import pytest

from storyloom.config import Config, check_settings
from storyloom.errors import BusyError, PluginError, StoreError
from storyloom.indexer.analysis import Analyser
from storyloom.runtime.deadline import Deadline, DeadlineError
from storyloom.store import open_store
from storyloom.store.lease import leased, release_all
from storyloom.store.matching import AllOf, Lookup, Phrase
from storyloom.store.protocol import Among, Fence, Move, Outcome, Period, Undated
from storyloom.store.records import update_record
from tests.engines import a_cluster, both_stores
from tests.support import SAMPLE, groups_of, hit_ids, sample_pages

PAGES = [
    {"id": "https://a.example/1?x=缅", "title": "one", "published": "2021-03-02"},
    {"id": "b", "title": "two", "published": "1960-03-01"},
    {"id": "c", "title": "three"},
]
FIRST = PAGES[0]["id"]


def ids(states):
    return [state.id for state in states]


@a_cluster
def test_the_stores_give_the_same_groups_counts_and_timelines(sample, samples):
    def answer(loom, query, **options):
        result = msgspec.to_builtins(loom.search(query, size=200, hits=50, facets=True, **options))
        for group in result["groups"]:
            group["hits"].sort(key=lambda hit: hit["id"])
        if options.get("sort") not in ("newest", "oldest"):  # the engines' BM25 differs a little
            result["groups"].sort(key=lambda group: group["id"])
        counts = {
            name: [item["count"] for item in facet] for name, facet in result["facets"].items()
        }
        return result | {"took_ms": 0, "facets": counts}

    embedded = samples("embedded")
    assert list(
        map(msgspec.to_builtins, sorted(sample.export_pages(), key=lambda page: page.id))
    ) == list(map(msgspec.to_builtins, sorted(embedded.export_pages(), key=lambda page: page.id)))
    for query in (
        "",
        "port",
        "台风",
        "风",
        '"the port" OR 疫苗',
        "-port lang:en",
        "from:2026-03-05 said",
    ):
        for options in (
            {},
            {"sort": "newest"},
            {"sort": "oldest", "group": "none"},
            {"group": "topic"},
            {"fold": False},
        ):
            assert answer(sample, query, **options) == answer(embedded, query, **options)


@both_stores
def test_selections(loom):
    loom.add(PAGES)
    store = loom.store
    assert ids(store.states(Period())) == ["b", FIRST]
    assert ids(store.states(Period(limit=1, latest_first=True))) == [FIRST]
    assert ids(store.states(Undated())) == ids(store.states(Among("story", ["c", "x"]))) == ["c"]
    assert store.states(Among("id", [])) == store.states(Among("topic", [])) == []
    assert list(store.matching_ids(AllOf())) == ["b", FIRST, "c"]
    assert (store.delete(["b", "x"]), store.count()) == (1, 2)
    assert sorted(stored.page.title for stored in store.scan()) == ["one", "three"]


@both_stores
def test_a_page_that_changes_during_a_run_stays_pending(loom):
    loom.add(PAGES)
    store = loom.store
    seen = store.pending("job")
    store.commit(Outcome("next", handled=store.pending("next")))
    loom.add([PAGES[1] | {"title": "changed"}])
    store.commit(Outcome("other", moves=[Move("c", "topic", FIRST)]))
    store.commit(
        Outcome(
            "job", seen, [Move("b", "story", FIRST), Move(FIRST, "topic", "t")], dependents=["next"]
        )
    )
    assert sorted(ids(store.pending("job"))) == ["b", "c"]
    assert sorted(ids(store.pending("next"))) == ["b", FIRST]
    loom.add([PAGES[1]])
    store.delete(["b"])
    assert [(state.story, state.deleted) for state in store.pending("job") if state.id == "b"] == [
        (FIRST, True)
    ]


@both_stores
def test_concurrent_updates_of_a_record_all_count(loom):
    def count():
        for _ in range(10):
            update_record(loom.store, "shelf", "key", int, lambda value: value + 1)

    threads = [threading.Thread(target=count) for _ in range(4)]
    for thread in threads:
        thread.start()
    for thread in threads:
        thread.join()
    assert loom.store.records("shelf") == {"key": b"40"}
    assert not loom.store.swap("shelf", "key", None, b"1")
    assert loom.store.swap("shelf", "key", b"40", None)
    assert "shelf" not in loom.store.shelves()


@both_stores
def test_a_lease_is_renewed_and_a_holder_that_lost_it_writes_nothing(loom):
    loom.add(PAGES)
    store = loom.store
    with leased(store, "job", 1) as former:
        time.sleep(1.5)
        with pytest.raises(BusyError), leased(store, "job", 1, wait=False):
            pass
        release_all()
        with leased(store, "job", 1), pytest.raises(BusyError, match="lost its lease"):
            store.commit(
                Outcome(
                    "job", moves=[Move("b", "story", "c")], records={("s", "k"): b"1"}, fence=former
                )
            )
    assert (groups_of(loom)["b"], store.records("s")) == ("b", {})


@a_cluster
def test_a_batch_already_on_its_way_never_overwrites_a_newer_write(loom):
    loom.add(PAGES)
    for token, value in ((2, "2"), (1, "1")):
        records = {("s", "k"): value.encode()}
        loom.store.commit(
            Outcome("job", [], [Move("b", "story", value)], records, fence=Fence(token))
        )
    assert (groups_of(loom)["b"], loom.store.records("s")) == ("2", {"k": b"2"})


@both_stores
def test_reindex_keeps_searches_writes_and_ids(open_loom, tmp_path):
    loom = open_loom()
    loom.index(SAMPLE)
    loom.add([{"id": "x", "title": "蓝鲸云脑发布新品"}])
    loom.run("topics")
    before = groups_of(loom), groups_of(loom, "topic")
    (tmp_path / "words.txt").write_text("蓝鲸云脑 nt")
    changed = open_loom(text={"dictionary": str(tmp_path / "words.txt")})
    assert "reindex" in changed.admin.status().warnings[0]
    written, failures, ended = [], [], threading.Event()

    def use():
        try:
            while not ended.is_set():
                assert loom.search("port").total
                changed.add([{"id": f"new{len(written)}", "title": "zzyzx"}])
                written.append(f"new{len(written)}")
        except Exception as error:
            failures.append(error)

    user = threading.Thread(target=use)
    user.start()
    change = changed.admin.reindex()
    ended.set()
    user.join()
    assert not failures and all(run.succeeded for run in change.runs)
    assert hit_ids(loom, "zzyzx") == set(written) != set()
    assert hit_ids(loom, entity="蓝鲸云脑") == {"x"}
    for old, new in zip(before, (groups_of(loom), groups_of(loom, "topic")), strict=True):
        assert sum(new[page] == group for page, group in old.items()) >= 0.95 * len(old)
    assert not changed.admin.status().warnings


@both_stores
def test_a_failed_reindex_changes_nothing(loom, engine, engines, tmp_path):
    loom.index(SAMPLE)
    before = list(loom.store.scan())

    def fail_late(page, analysis):
        analysis.entities = []
        return None if page.id == sample_pages()[-1]["id"] else analysis

    loom.registry.analysers["failing"] = Analyser("failing", fail_late)
    with pytest.raises(PluginError, match="failing"):
        loom.admin.reindex()
    assert list(loom.store.scan()) == before
    assert loom.search().total == len(before)
    if engine == "embedded":
        loom.store.tidy()
        assert sum(path.is_dir() for path in (tmp_path / "data/search").iterdir()) == 1
    else:
        with engines.cluster(engine) as cluster:
            assert (
                len(cluster.call("GET", f"/{loom.config.elasticsearch.prefix}-pages*/_alias")) == 1
            )


@both_stores
def test_groups_are_ranked_by_the_phrases_of_their_best_page(loom):
    titles = {"a": "ship canal tug", "b": "ship canal", "c": "ship tug", "d": "ship", "e": "rain"}
    loom.add({"id": page, "title": title} for page, title in titles.items())
    with loom.store.writing():
        loom.store.commit(Outcome("test", moves=[Move("c", "story", "a")]))
    phrases = [Phrase((word,)) for word in ("ship", "canal", "tug")]
    assert loom.store.groups_like(phrases, "story", 2) == ["a", "b"]
    assert loom.store.groups_like(phrases, "story", 9) == ["a", "b", "d"]
    assert loom.store.groups_like([], "story", 9) == []


@both_stores
def test_a_missing_store_is_named_and_not_made(place, open_loom, tmp_path):
    config = check_settings(place("absent"), Config, "test")
    for _ in range(2):
        with pytest.raises(StoreError, match=r"no store .*absent"):
            open_store(config, create=False)
    assert not list(tmp_path.iterdir())
    open_loom("absent").add([{"title": "x"}])
    with closing(open_store(config, create=False)) as store:
        assert store.count() == 1


@both_stores
def test_a_request_out_of_time_stops_reading_but_can_clean_up(loom):
    loom.add(PAGES)
    with Deadline(0, 0, slow=None).applied():
        with pytest.raises(DeadlineError):
            loom.store.find(Lookup(AllOf()))
        with pytest.raises(DeadlineError):
            list(loom.store.scan())
        assert loom.store.swap("shelf", "key", None, b"1")
