"""A queue of mining for the web pages, so that no reader's request waits for it."""

import logging
import threading
import time
from collections import deque
from contextlib import suppress
from dataclasses import dataclass, field
from typing import NamedTuple

from storyloom.core.base import Core
from storyloom.errors import BusyError
from storyloom.plugins.interests.events import Events, Missing
from storyloom.plugins.interests.records import Mined, read_stage, set_stage
from storyloom.plugins.interests.requests import Scope
from storyloom.runtime.deadline import Deadline
from storyloom.runtime.limiter import Limiter

MOST_WAITING = 20
_PATIENCE_SECONDS, _POLL_SECONDS = 0.5, 0.3
# Where pages keep arriving, a result is out of date before the reader's page asks again.
_GRACE_SECONDS = 10
logger = logging.getLogger(__name__)


class Progress(NamedTuple):
    stage: str  # "waiting", "reading" or "comparing"
    pages: int
    ahead: int  # other comparisons
    seconds: int


@dataclass
class _Ticket:
    question: str
    scope: Scope
    since: float = field(default_factory=time.monotonic)
    ended: threading.Event = field(default_factory=threading.Event)
    error: Exception | None = None


class MiningQueue:
    """Each server process has its own. They share the turns, the cache and the stages by the store,
    so a question that is in several queues is mined once.
    """

    def __init__(self, loom: Core, events: Events) -> None:
        self._store, self._server, self._events = loom.store, loom.config.server, events
        self._lock = threading.Lock()
        self._waiting: deque[_Ticket] = deque()
        self._failed: deque[_Ticket] = deque(maxlen=MOST_WAITING)

    def ask(self, scope: Scope) -> Mined | Progress:
        """The result, or how far it has got. A failure is raised once, and then tried again."""
        found = self._events.look_up(scope, _GRACE_SECONDS)
        if isinstance(found, Mined):
            return found
        with self._lock:
            for ticket in self._failed:
                if ticket.question == found.question and ticket.error:
                    self._failed.remove(ticket)
                    raise ticket.error
            ticket = self._ticket(found.question, scope)
            ahead = self._waiting.index(ticket)
        if ticket.ended.wait(_PATIENCE_SECONDS):
            found = self._events.look_up(scope, _GRACE_SECONDS)
            if isinstance(found, Mined):
                return found
        stage, seconds = read_stage(self._store, found.question), time.monotonic() - ticket.since
        return Progress(stage, found.pages, ahead, int(seconds))

    def _ticket(self, question: str, scope: Scope) -> _Ticket:
        for ticket in self._waiting:
            if ticket.question == question:
                return ticket
        if len(self._waiting) >= MOST_WAITING:
            raise BusyError(f"{MOST_WAITING} comparisons are waiting; try again in a minute")
        self._waiting.append(_Ticket(question, scope))
        if len(self._waiting) == 1:
            threading.Thread(target=self._work_off, daemon=True).start()
        return self._waiting[-1]

    def _work_off(self) -> None:
        while True:
            ticket = self._waiting[0]
            try:
                while not self._try(ticket):
                    time.sleep(_POLL_SECONDS)
            except Exception as error:
                logger.warning("a comparison of sites failed: %s", error)
                ticket.error = error
            with self._lock:
                self._waiting.popleft()
                if ticket.error:
                    self._failed.append(ticket)
                ticket.ended.set()
                if not self._waiting:
                    return

    def _try(self, ticket: _Ticket) -> bool:
        """False if every turn is taken."""
        seconds = self._server.background_seconds
        deadline = Deadline(seconds, seconds, Limiter(1, "the queue is at work"))
        with suppress(BusyError), self._events.turn(), deadline.applied():
            found = self._events.look_up(ticket.scope, _GRACE_SECONDS)
            if isinstance(found, Missing):
                set_stage(self._store, ticket.question, "reading")
                try:
                    self._events.mine(ticket.scope, found, watched=True)
                finally:
                    set_stage(self._store, ticket.question, None)
            return True
        return False
