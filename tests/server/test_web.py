"""What the pages promise beyond their looks: access, forms, empty states and both languages."""

import re
from urllib.parse import urlencode

import pytest
import requests
from babel.messages.extract import extract_from_dir
from babel.messages.pofile import read_po
from msgspec.structs import replace

from storyloom import Storyloom
from storyloom.config import ServerSettings
from storyloom.jobs.tasks import list_tasks
from storyloom.server.app import create_app
from tests.engines import both_stores
from tests.newsroom import TOKEN, serving
from tests.support import ROOT

READER = "a-read-token-for-tests"
WEB = ROOT / "storyloom/server/web"


@pytest.fixture(scope="module")
def http(tmp_path_factory):
    """An empty store, behind both tokens."""
    folder = tmp_path_factory.mktemp("web")
    with serving(folder, admin_token=TOKEN, read_token=READER) as http:
        http.data = folder / "data"
        yield http


class Visitor(requests.Session):
    def __init__(self, http):
        super().__init__()
        self.url, self.trust_env, self.headers["Accept"] = http.url, False, "text/html"

    def request(self, method, path, **options):
        return super().request(method, self.url + path, **options | {"allow_redirects": False})

    def form_key(self):
        return re.search(r'name="csrf_token" value="(.*?)"', self.get("/sign-in").text)[1]

    def sign_in(self, token, **fields):
        return self.post("/sign-in", data={"csrf_token": self.form_key(), "token": token, **fields})


@pytest.fixture
def visitor(http):
    with Visitor(http) as visitor:
        yield visitor


def test_each_token_opens_its_own_pages(visitor):
    assert visitor.get("/search?q=a").headers["Location"] == "/sign-in?next=%2Fsearch%3Fq%3Da"
    assert visitor.sign_in("wrong").status_code == 403
    assert "HttpOnly" in visitor.sign_in(READER).headers["Set-Cookie"]
    assert [visitor.get(path).status_code for path in ("/", "/api/atom", "/admin")] == [
        200,
        200,
        303,
    ]
    visitor.sign_in(TOKEN)
    assert visitor.get("/admin").status_code == 200


def test_a_token_may_be_pasted_with_spaces(visitor):
    assert visitor.sign_in(f" {TOKEN} ").status_code == 303
    assert visitor.get("/admin").status_code == 200


def test_the_forms_of_a_second_tab_lead_on_and_start_no_session(visitor):
    second_tab = {"csrf_token": visitor.form_key(), "token": TOKEN, "next": "/admin/feeds"}
    visitor.sign_in(TOKEN)
    assert visitor.post("/sign-in", data=second_tab).headers["Location"] == "/admin/feeds"
    signing_out = {"csrf_token": visitor.form_key()}
    for _ in range(2):
        assert visitor.post("/sign-out", data=signing_out).headers["Location"] == "/"
    assert "Enter the token again" in visitor.post("/sign-in", data=second_tab).text
    assert visitor.get("/admin").status_code == 303


def test_a_feed_reader_sends_the_token_as_a_password(visitor):
    assert visitor.get("/api/atom").headers["WWW-Authenticate"].startswith("Basic")
    assert visitor.get("/api/atom", auth=("", READER)).status_code == 200
    assert visitor.post("/api/admin/reindex", auth=("", TOKEN)).status_code == 401


def test_a_cookie_alone_changes_nothing(http, visitor):
    visitor.sign_in(TOKEN)
    with Visitor(http) as other, Storyloom(http.data) as loom:
        for form in ({}, {"csrf_token": other.form_key()}):
            assert visitor.post("/admin/reindex", data=form).status_code == 400
        assert visitor.post("/api/admin/reindex").status_code == 401
        assert not list_tasks(loom.store)
        visitor.post("/admin/reindex", data={"csrf_token": visitor.form_key()})
        assert len(list_tasks(loom.store)) == 1


def test_a_session_holds_on_any_server_with_the_same_store_and_tokens(http, visitor, open_loom):
    visitor.sign_in(TOKEN)
    for admin_token, status in ((TOKEN, 200), ("a-new-token", 303)):
        loom = open_loom(
            data=str(http.data), server={"admin_token": admin_token, "read_token": READER}
        )
        client = create_app(loom).test_client()
        client.set_cookie("storyloom", visitor.cookies["storyloom"])
        assert client.get("/admin").status_code == status


@both_stores
def test_signing_out_ends_the_session_on_every_server(open_loom):
    settings = {"admin_token": TOKEN, "read_token": READER}
    owner, copier, other = (create_app(open_loom(server=settings)).test_client() for _ in range(3))

    def post(client, path, **fields):
        key = re.search(r'name="csrf_token" value="(.*?)"', client.get("/sign-in").text)[1]
        assert client.post(path, data={"csrf_token": key, **fields}).status_code == 303

    def with_copied_cookie(path):
        copier.set_cookie("storyloom", cookie)
        return copier.get(path)

    for client in (owner, other):
        post(client, "/sign-in", token=TOKEN)
    cookie, paths = owner.get_cookie("storyloom").value, ("/", "/admin", "/api/trending")
    for reply in map(with_copied_cookie, paths):
        assert (reply.status_code, reply.headers["Cache-Control"]) == (200, "no-store")
    post(owner, "/sign-out")
    assert [with_copied_cookie(path).status_code for path in paths] == [303, 303, 401]
    assert other.get("/admin").status_code == 200


@pytest.mark.parametrize("elsewhere", ["//a.example", "/\\a.example", "https://a.example", "/\t/a"])
def test_signing_in_leads_to_no_other_site(visitor, elsewhere):
    assert visitor.sign_in(READER, next=elsewhere).headers["Location"] == "/"


@pytest.mark.parametrize(
    ("path", "status", "advice"),
    [
        ("/", 200, "storyloom index"),
        ("/search?q=a&utm_source=mail", 200, "storyloom index"),
        ("/search?from=soon", 400, "YYYY-MM-DD"),
        ("/coverage?q=qqqq", 200, "A wider search"),
        ("/story/nothing", 404, "Search for its words"),
        ("/topic/nothing", 404, "Search for its words"),
        ("/site/nothing", 404, "Search for its words"),
        ("/nowhere", 404, "Search for its words"),
        ("/admin/corrections?find=a", 200, "Try fewer"),
    ],
)
def test_empty_and_error_pages_say_what_to_do(visitor, path, status, advice):
    visitor.sign_in(TOKEN)
    reply = visitor.get(path)
    assert (reply.status_code, advice in reply.text) == (status, True)
    policy = reply.headers["Content-Security-Policy"]
    assert "default-src 'none'" in policy
    assert "unsafe" not in policy


@both_stores
@pytest.mark.parametrize("off", [(), ("interests",), ("feeds",)])
def test_every_link_leads_to_a_page(sample, off):
    """Under a path of a larger site, and in Chinese. One address of each shape is followed."""
    config = replace(sample.config, disabled_plugins=off, server=ServerSettings(admin_token=TOKEN))
    app, waiting, shapes = create_app(Storyloom(config=config)), ["/news/"], set()
    app.testing = True  # so that an undefined name or a failing panel is an error
    client = app.test_client()
    client.environ_base["HTTP_AUTHORIZATION"] = f"Bearer {TOKEN}"
    while waiting:
        address = waiting.pop()
        assert address.startswith("/news/")
        reply = client.get(
            address.removeprefix("/news"),
            "http://localhost/news",
            headers={"Accept-Language": "zh"},
        )
        assert reply.status_code in (200, 202, 303), address  # 202: a comparison under way
        for link in re.findall(r'href="(/[^"#]*)', reply.text):
            path, _, query = link.replace("&amp;", "&").partition("?")
            names = frozenset(re.findall(r"(\w+)=", query))
            shape = re.sub(r"/(story|topic|site)/.*", r"/\1", path), names
            # Mining and downloads each start a process, and have tests of their own.
            slow = "/download" in path or ("/coverage" in path and "topic" not in names)
            if shape not in shapes and len(names) < 4 and not slow and not names & {"hl", "theme"}:
                shapes.add(shape)
                waiting.append(f"{path}?{query}")
    paths = {path for path, _ in shapes}
    assert {"/news/story", "/news/topic", "/news/site", "/news/admin/corrections"} < paths
    assert ("/news/admin/feeds" in paths) == ("feeds" not in off)
    assert ("/news/coverage/reports" in paths) == ("interests" not in off)
    assert "没有匹配的报道" in client.get(f"/search?{urlencode({'q': 'zebra', 'hl': 'zh'})}").text


def translated(folder):
    messages = set()
    for path in folder.glob("zh*.po"):
        with path.open("rb") as file:
            catalogue = read_po(file)
        assert all(message.string and all(message.string) for message in catalogue)
        assert not list(catalogue.check())
        messages |= {message.id for message in catalogue if message.id}
    return messages


@pytest.mark.parametrize(
    "folder", [WEB, *sorted(ROOT.glob("storyloom/plugins/[a-z]*/"))], ids=lambda path: path.name
)
def test_the_chinese_catalogue_is_whole(folder):
    methods = [("**.py", "python"), ("**.html", "jinja2.ext:babel_extract")]
    keywords = dict.fromkeys(("_", "gettext", "translatable")) | {"ngettext": (1, 2)}
    options = {"**.html": {"silent": "false"}}
    found = extract_from_dir(folder, methods, options, keywords | {"MenuLink": (2,)})
    used = {message if isinstance(message, str) else message[:2] for _, _, message, *_ in found}
    assert translated(folder) <= used <= translated(folder) | translated(WEB)


def test_pages_with_next_to_nothing_are_shown(loom):
    pages = [
        {"id": "bare", "text": "Walrus"},
        {"id": "old", "title": "Walrus seen", "published": "1901-01-01", "site": "a b"},
        {"id": "new", "title": "Walrus 海象", "published": "2021-03-24T23:59:00-11:00"},
    ]
    assert not loom.add(pages).failed
    client = create_app(loom).test_client()
    paths = ["/", "/search", "/search?group=topic&page=9", "/site/a b", "/api/atom"]
    paths += ["/?day=0001-01-01", "/?day=9999-12-31", "/search?from=0001-01-01&to=9999-12-31"]
    for page in pages:
        paths += [f"{view}{page['id']}" for view in ("/story/", "/topic/", "/api/atom?story=")]
    for step in (lambda: None, loom.run):
        step()
        for path in paths:
            assert client.get(path, follow_redirects=True).status_code == 200, path
