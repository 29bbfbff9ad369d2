"""A served store: the sample, and copies of its pages with markup wherever a page has text."""

from contextlib import contextmanager

from storyloom import Storyloom
from tests.support import Cli, sample_pages

TOKEN = "an-admin-token-for-tests"
ADMIN = {"Authorization": f"Bearer {TOKEN}"}
MARKUP = """"'><img src=x onerror=alert(1)><script>alert(2)</script>{{ 7 * 7 }}%(n)s"""
HOSTILE_SITE = """a"><b id=injected>/?#&"""
HOSTILE_ID = "../a/?b=<c>#%2f"


def hostile_pages():
    """Entities, since the indexer strips the markup that it can see."""
    written = MARKUP.replace("<", "&lt;")
    first = sample_pages()[0]
    copy = {"title": f"{first['title']} {written}", "text": f"{written} {first['text']}"}
    alone = {"title": f"=1+1 zebra \x08\ufffe{written}", "text": f"]]> zebra {written}"}
    copy |= {"id": "copy", "url": "javascript:alert(3)", "published": first["published"]}
    alone |= {"id": HOSTILE_ID, "url": 'https://a.example/"onfocus="a', "published": "2025-06-01"}
    return [copy | {"site": HOSTILE_SITE}, alone | {"site": MARKUP}]


@contextmanager
def serving(folder, **settings):
    """The schedule is off, so no feed is ever fetched and tasks wait for the test."""
    environment = {f"STORYLOOM_SERVER__{name.upper()}": value for name, value in settings.items()}
    environment |= {"STORYLOOM_SERVER__WORKERS": "1", "STORYLOOM_SCHEDULE__ENABLED": "false"}
    with Cli(folder, STORYLOOM_DATA="data", **environment).serving() as http:
        yield http


@contextmanager
def newsroom(folder):
    with Storyloom(folder / "data") as loom:
        assert not loom.add(sample_pages() + hostile_pages()).failed
        assert all(report.succeeded for report in loom.run())
        with serving(folder, admin_token=TOKEN) as http:
            http.loom = loom
            yield http
