"""What an assistant may ask. It is shown each tool's docstring and parameters."""

from collections.abc import Callable, Sequence
from itertools import chain
from typing import Annotated, Any, Literal

from pydantic import Field

from storyloom.api import Storyloom
from storyloom.assistants import replies
from storyloom.assistants.replies import Lines
from storyloom.search.suggestions import for_a_reader

Query = Annotated[
    str,
    Field(
        description="A few words in the language of the news. A page must have all of them. "
        'OR, -word and "a phrase" work. Empty means every page.'
    ),
]
Day = Annotated[str | None, Field(description="YYYY-MM-DD; that day is included.")]
Sites = Annotated[str | Sequence[str], Field(description="Only these sites, such as example.com.")]
Language = Annotated[str | None, Field(description="Only pages in this language: en or zh.")]
Size = Annotated[int, Field(ge=1, le=20, description="The most entries to list.")]
PageNumber = Annotated[int, Field(ge=1, description="Which page of the list.")]
Exact = Annotated[bool, Field(description="Mend no typo, and cut no question to its subject.")]


class Tools:
    def __init__(self, loom: Storyloom) -> None:
        self._loom = loom

    def offered(self) -> list[Callable[..., str]]:
        tools: list[Callable[..., str]] = [self.search, self.timeline, self.story, self.trending]
        if "interests" in self._loom.registry.jobs:
            tools.append(self.compare_sites)
        return tools

    def _answer(
        self, q: str, exact: bool, filters: dict[str, Any], answer: Callable[[str], Lines]
    ) -> str:
        """Follow a suggestion as the command line does, and say so."""
        meant = q
        if not exact:
            meant, _ = for_a_reader(lambda q: self._loom.search(q, size=1, **filters), q, exact)
        note = [f"Showing results for: {meant} (exact=true keeps your words)"] if meant != q else []
        return replies.as_text(chain(note, answer(meant)))

    def search(
        self,
        q: Query = "",
        from_day: Day = None,
        to_day: Day = None,
        site: Sites = (),
        lang: Language = None,
        sort: Literal["relevance", "newest", "oldest", "size"] = "relevance",
        size: Size = 5,
        page: PageNumber = 1,
        exact: Exact = False,
    ) -> str:
        """Find news. Matching pages are grouped into stories, each with an id and two excerpts."""
        filters = _filters(from_day, to_day, site, lang)

        def answer(q: str) -> Lines:
            found = self._loom.search(
                q, sort=sort, size=size, page=page, hits=2, count_groups=True, **filters
            )
            return replies.search(found, page)

        return self._answer(q, exact, filters, answer)

    def timeline(
        self,
        q: Query = "",
        from_day: Day = None,
        to_day: Day = None,
        site: Sites = (),
        lang: Language = None,
        size: Size = 8,
        exact: Exact = False,
    ) -> str:
        """What happened and when: the days that mattered, each with a sentence from a page."""
        filters = _filters(from_day, to_day, site, lang)

        def answer(q: str) -> Lines:
            return replies.timeline(self._loom.timeline(q, size=size, **filters))

        return self._answer(q, exact, filters, answer)

    def story(
        self,
        story_id: Annotated[str, Field(description="A story's id, as another tool gave it.")],
        size: Size = 5,
        page: PageNumber = 1,
    ) -> str:
        """One story: its summary, the sites that had it first, and its pages."""
        found = self._loom.story(story_id, size=size, page=page)
        return replies.as_text(replies.story(found, page))

    def trending(
        self,
        q: Query = "",
        day: Annotated[
            str | None, Field(description="The last day, YYYY-MM-DD; by default the latest news.")
        ] = None,
        days: Annotated[int, Field(ge=1, le=366, description="The period's length.")] = 3,
        site: Sites = (),
        lang: Language = None,
        size: Size = 5,
    ) -> str:
        """The stories that are rising in a period of a few days."""
        found = self._loom.trending(q, day=day, days=days, site=site, lang=lang, size=size, hits=1)
        return replies.as_text(replies.trending(found))

    def compare_sites(
        self,
        q: Query = "",
        from_day: Day = None,
        to_day: Day = None,
        site: Sites = (),
        lang: Language = None,
        exact: Exact = False,
    ) -> str:
        """Which sites cover which sub-topics of an event. A new comparison takes some seconds."""
        filters = _filters(from_day, to_day, site, lang)

        def answer(q: str) -> Lines:
            return replies.comparison(self._loom.compare_sites(q, **filters), self._loom.page)

        return self._answer(q, exact, filters, answer)


def _filters(from_day: Day, to_day: Day, site: Sites, lang: Language) -> dict[str, Any]:
    return {"from_day": from_day, "to_day": to_day, "site": site, "lang": lang}
