import pytest

from storyloom import NotFoundError
from storyloom.plugins.entities import job
from tests.engines import both_stores
from tests.support import hit_ids, write_pages

TEXTS = {
    "full": (6, "President Ilona Varga met officials in Kenya on Monday, she said."),
    "bare": (2, "The plan was signed by President Varga in KENYA on Monday."),
    "zh": (3, "總統瓦爾加（Ilona Varga）今天抵達雪梨訪問。"),
    "lone": (1, "The mayor, Tobias Quill, resigned on Monday."),
}
PAGES = [
    {"id": f"{name}{n}", "text": text, "site": f"{name}.example", "published": f"2026-03-0{n + 1}"}
    for name, (count, text) in TEXTS.items()
    for n in range(count)
]


@pytest.fixture
def named(loom):
    loom.add(PAGES)
    assert all(report.succeeded for report in loom.run("entities"))
    return loom


def facets(loom, **filters):
    found = loom.search(facets=True, **filters).facets.entities
    for each in found:
        assert loom.search(entity=each.entity, **filters).total == each.count
    return {each.entity: each.count for each in found}


@both_stores
def test_a_facet_counts_what_it_opens_before_and_after_the_job(loom):
    loom.add(PAGES)
    assert facets(loom, lang="en") == {"Kenya": 8, "Ilona Varga": 6, "Varga": 2, "Tobias Quill": 1}
    loom.run("entities")
    assert facets(loom, lang="en") == {"Kenya": 8, "Ilona Varga": 8, "Tobias Quill": 1}
    assert facets(loom, lang="zh") == {"瓦尔加": 3, "悉尼": 3}
    assert facets(loom)["Ilona Varga"] == 11


@both_stores
def test_any_name_finds_the_entity(named):
    everyone = hit_ids(named, entity="Ilona Varga")
    assert len(everyone) == 11
    assert hit_ids(named, entity="varga") == hit_ids(named, "entity:瓦爾加") == everyone
    assert hit_ids(named, "-entity:Varga") == {"lone0"}
    assert named.search(site="bare.example").groups[0].entities == ["Ilona Varga", "Kenya"]


def test_an_outlet_that_is_mostly_cited_is_no_facet_but_can_be_asked_for(loom):
    loom.add({"text": f"据路透社{day}日报道，日本发生地震。"} for day in range(1, 4))
    loom.run("entities")
    assert facets(loom) == {"日本": 3}
    assert loom.search().groups[0].entities == ["日本"]
    assert loom.entity("路透社").total == 3


def test_a_page_keeps_the_names_that_it_writes(named):
    def names(page):
        return {each.name: each.usual_name for each in named.page(page).entities}

    assert names("bare0") == {"Varga": "Ilona Varga", "KENYA": "Kenya"}
    assert names("full0") == {"Ilona Varga": None, "Kenya": None}
    assert names("zh0") == {"瓦爾加": "瓦尔加", "雪梨": "悉尼"}


def test_the_profile_of_an_entity(named):
    found = named.entity("Varga")
    assert (found.name, found.kind, found.total) == ("Ilona Varga", "person", 11)
    assert set(found.other_names) == {"Varga", "瓦尔加"}
    assert (found.first, found.last) == ("2026-03-01", "2026-03-06")
    assert [(each.entity, each.count) for each in found.seen_with] == [("Kenya", 8), ("悉尼", 3)]
    assert [each.count for each in found.sites] == [6, 3, 2]
    assert named.entity("Varga", site="zh.example", from_day="2026-03-02").total == 2
    assert named.entity("tobias quill").name == "Tobias Quill"
    with pytest.raises(NotFoundError, match="Nobody"):
        named.entity("Nobody")


@both_stores
def test_a_large_store_counts_again_after_enough_changes_or_a_deletion(named, monkeypatch):
    monkeypatch.setattr(job, "_SMALL_STORE", 0)
    monkeypatch.setattr(job, "_CHANGED_SHARE", 0.1)

    def counted():
        return "entities" in named.run("entities")[0].counts

    named.add([{"title": "One more"}])
    assert not counted()
    named.add([{"title": "And another"}])
    assert counted()
    named.store.delete(["zh0", "zh1", "zh2"])
    monkeypatch.setattr(job, "_CHANGED_SHARE", 0.9)
    assert counted()
    assert named.entity("Varga").other_names == ["Varga"]


def test_the_command_the_route_and_the_page(cli, tmp_path):
    write_pages(tmp_path / "pages.jsonl", PAGES)
    cli("index", "pages.jsonl")
    cli("run", "entities")
    assert "Ilona Varga (person)\n11 pages" in cli("entity", "Ilona", "Varga").stdout
    with cli.serving() as http:
        assert http.get("/api/entities/Varga", size=2) == cli.json("entity", "Varga", "--size", 2)
        http.get("/api/entities/Nobody", status=404)
        assert b'href="/entity/Varga"' in http.send("GET", "/search?entity=Varga")[2]
        status, _, page = http.send("GET", "/entity/Varga")
        assert status == 200
        assert b"/search?entity=Ilona%20Varga&amp;entity=Kenya" in page
