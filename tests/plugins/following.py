"""A client of the log of changes, and a receiver of webhooks."""

import base64
import hashlib
import hmac
import json
from collections import Counter
from contextlib import contextmanager
from typing import NamedTuple

import msgspec

from storyloom.store.protocol import Move, Outcome
from tests.support import groups_of
from tests.websites import website

HOOK_PATH = "/hook/a-token-in-the-path"


class Client:
    """Holds the stories as the manual says to. `ask(since)` gives a reply as JSON does."""

    def __init__(self, ask):
        self._ask, self.cursor, self.stories = ask, None, {}

    @classmethod
    def of(cls, loom, q="", **options):
        return cls(lambda since: msgspec.to_builtins(loom.changes(q, since=since, **options)))

    def catch_up(self):
        changes = []
        while True:
            reply = self._ask(self.cursor)
            for change in reply["changes"]:
                self.stories.pop(change["id"], None)
                if change["story"]:
                    self.stories[change["id"]] = change["story"]
            changes += reply["changes"]
            self.cursor = reply["cursor"]
            if not reply["has_more"]:
                return changes

    def kinds(self):
        return {change["id"]: change["kind"] for change in self.catch_up()}

    @property
    def counts(self):
        return {story: held["count"] for story, held in self.stories.items()}


def sizes(loom):
    return Counter(groups_of(loom).values())


def group(loom, **stories):
    """Stand in for a run of `stories` that puts these pages into these stories."""
    moves = [Move(page, "story", story) for story, pages in stories.items() for page in pages]
    with loom.store.writing():
        handled = loom.store.pending("stories")
        loom.store.commit(Outcome("stories", handled, moves, dependents=["changes"]))


class Received(NamedTuple):
    headers: object
    body: bytes

    @property
    def id(self):
        return self.headers["webhook-id"]

    @property
    def json(self):
        return json.loads(self.body)

    def is_signed_with(self, secret):
        signed = f"{self.id}.{self.headers['webhook-timestamp']}.".encode() + self.body
        digest = hmac.new(base64.b64decode(secret[len("whsec_") :]), signed, hashlib.sha256)
        return (
            self.headers["webhook-signature"] == "v1," + base64.b64encode(digest.digest()).decode()
        )


@contextmanager
def receiver():
    with website() as site:
        site.hook, site.received, site.answer = site.url + HOOK_PATH, [], (200, {}, "")

        def receive(request):
            length = int(request.headers["Content-Length"])
            if len(body := request.rfile.read(length)) == length:  # or its sender was killed
                site.received.append(Received(request.headers, body))
            return site.answer() if callable(site.answer) else site.answer

        site.routes[HOOK_PATH] = receive
        yield site
