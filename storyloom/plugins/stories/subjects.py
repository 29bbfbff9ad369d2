"""Look up the pages, stories and topics that a correction names."""

from collections.abc import Sequence

from storyloom.errors import NotFoundError
from storyloom.model import GroupKind, PageState, StoredPage
from storyloom.plugins.stories.history import Correction, StaleError, find
from storyloom.store.groups import follow_redirects, read_groups
from storyloom.store.protocol import Among, Store


def members(store: Store, group: str, kind: GroupKind = "story") -> list[PageState]:
    if pages := store.states(Among(kind, [follow_redirects(store, kind, group)])):
        return pages
    raise NotFoundError(f"no {kind} has the id {group!r}")


def stored_page(store: Store, page: str) -> StoredPage:
    for stored in store.scan(Among("id", [page])):
        return stored
    raise NotFoundError(f"no page has the id {page!r}")


def describe(store: Store, correction: Correction, history: Sequence[Correction]) -> None:
    """Note in the correction what it concerns, as that is now."""
    first, *others = correction.arguments
    found: list[tuple[str, int]] = []
    stories: list[str] = []

    def add(given: str, kind: GroupKind = "story", exact: bool = True) -> str:
        pages = members(store, given, kind)
        group: str = getattr(pages[0], kind)
        if exact and correction.seen is not None and group != given:
            raise StaleError(f"the {kind} {given!r} has been merged into {group!r}")
        record = read_groups(store, kind, [group]).get(group)
        found.append(
            ((record and record.label) or stored_page(store, pages[0].id).headline, len(pages))
        )
        return group

    match correction.action:
        case "undo":
            undone = find(history, first)
            correction.stories, correction.topics = undone.stories, undone.topics
            correction.result = (undone.stories or undone.topics)[0]
            return
        case "rename-topic":
            correction.topics = [add(first, "topic")]
        case "rename":
            stories = [add(first)]
        case "merge":
            stories = [add(first), add(others[0])]
        case "move" | "detach":
            page = stored_page(store, first)
            found.append((page.headline, 1))
            # An editor may type any address of the story to move it to.
            stories = [add(story, exact=False) for story in (page.state.story, *others)]
    correction.stories, correction.result = stories, (stories or correction.topics)[-1]
    correction.labels, correction.sizes = [each[0] for each in found], [each[1] for each in found]
