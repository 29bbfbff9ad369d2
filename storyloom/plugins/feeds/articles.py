"""Full text: each feed has a queue of articles, which is worked off without polling it again."""

import logging
import time
from collections.abc import Callable, Iterator, Sequence
from functools import cache, partial

from msgspec import Struct
from msgspec.structs import replace

from storyloom.errors import InputError
from storyloom.indexer.dates import credible_time
from storyloom.indexer.entries import FeedEntry, Trace
from storyloom.indexer.fetch_errors import FetchError, ForbiddenError
from storyloom.indexer.html.headline import terms
from storyloom.indexer.html.page import extract
from storyloom.indexer.records import Record
from storyloom.plugins.feeds.crawler import Crawler, PostponedError

# The least wait after each failure, in hours. After the last, the feed's text is kept for good.
_RETRY_HOURS = (0, 0, 1, 4, 16)
MOST_TRIES = len(_RETRY_HOURS) + 1
_MOST_REFUSALS = 20  # further ones count as failures
_FINAL_STATUSES = (401, 403, 404, 410)
logger = logging.getLogger(__name__)


class Queued(Struct, array_like=True):
    link: str
    new_title: str = ""  # if the title changed after the article was fetched
    not_before: float = 0  # seconds since the epoch
    refusals: int = 0  # how often the server said to come back later


class Seen(Struct, array_like=True):
    """What a feed remembers of one entry."""

    trace: Trace
    published: str | None  # as first seen or corrected, since some feeds date every entry "now"
    whole: bool = False  # whether its page has the article's text
    tries: int = 0
    queued: Queued | None = None
    failure: str = ""  # why its article could last not be fetched


class ArticleQueue:
    def __init__(self, entries: Sequence[Seen], crawler: Crawler, seconds: float) -> None:
        self._entries, self._crawler, self._until = entries, crawler, time.time() + seconds
        self.resume: float | None = None  # when the first postponed article may be fetched

    def records(self, entry_of: Callable[[str], FeedEntry | None]) -> Iterator[Record]:
        """Fetch what is due. `entry_of` gives a page as it is so far, or None if it is gone."""
        now = time.time()
        due = [
            (seen, seen.queued)
            for seen in self._entries
            if seen.queued and seen.queued.not_before <= now
        ]
        # An article that is always refused goes last, so that it does not block the others.
        for seen, queued in sorted(due, key=lambda each: each[1].refusals):
            so_far = cache(partial(entry_of, seen.trace.page))
            article = self._fetch(seen, queued, so_far)
            if article is not None and (entry := so_far()):
                extras = {name: article[name] for name in ("author", "image") if name in article}
                yield replace(
                    entry,
                    title=queued.new_title or entry.title or article["title"],
                    # A paywall may show less than the feed.
                    text=max(entry.text, article["text"], key=len),
                    published=seen.published,
                    meta=extras | entry.meta,
                ).record(seen.trace.page)

    def _fetch(
        self, seen: Seen, queued: Queued, so_far: Callable[[], FeedEntry | None]
    ) -> dict[str, str] | None:
        """The article's fields. The outcome is noted in `seen`."""
        try:
            fetched = self._crawler.article(queued.link, self._until)
            article, is_article = extract(fetched.text(), fetched.url)
            if not is_article and (entry := so_far()) and not _is_about(entry, article):
                raise InputError("the page is not the article, but perhaps a check or a login")
        except PostponedError as postponed:
            queued.refusals += postponed.refused
            self.resume = min(self.resume or postponed.until, postponed.until)
            if postponed.refused and queued.refusals > _MOST_REFUSALS:
                _note_failure(seen, queued, "the server keeps asking us to come back later")
            return None
        except InputError as error:
            status = error.status if isinstance(error, FetchError) else None
            final = isinstance(error, ForbiddenError) or status in _FINAL_STATUSES
            _note_failure(seen, queued, str(error), final=final)
            return None
        seen.whole, seen.queued, seen.failure = True, None, ""
        if not credible_time(seen.published):
            seen.published = article["published"] or seen.published
        return article


def _is_about(entry: FeedEntry, article: dict[str, str]) -> bool:
    """Whether the page has half the words of the entry's title or text, where there are any."""
    found = terms(f"{article['title']}\n{article['text']}")
    parts = [words for words in (terms(entry.title), terms(entry.text)) if len(words) > 2]
    return not parts or any(2 * len(words & found) >= len(words) for words in parts)


def _note_failure(seen: Seen, queued: Queued, cause: str, *, final: bool = False) -> None:
    logger.warning("kept the feed's text for %r: %r", queued.link, cause)
    seen.failure = cause[:200]
    seen.tries = MOST_TRIES if final else seen.tries + 1
    if seen.tries < MOST_TRIES:
        queued.not_before = time.time() + 3600 * _RETRY_HOURS[seen.tries - 1]
    else:
        seen.queued = None
