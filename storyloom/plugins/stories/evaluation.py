"""Score an algorithm on a user's own labelled pages, in a store that is thrown away."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Literal

from storyloom.algorithms.scoring import Scores, score_grouping
from storyloom.config import Config
from storyloom.errors import InputError, PluginError
from storyloom.jobs.host import PluginHost
from storyloom.search.results import PageRow


def evaluate(
    paths: Sequence[str | Path],
    labels: str | Mapping[str, object] = "label",
    *,
    algorithm: str | None = None,
    level: Literal["story", "topic"] = "story",
    config: Config | None = None,
) -> Scores:
    """`labels` is the field that holds them, or maps page ids to them.

    Pages with no label are clustered, but not scored.
    """
    with (
        TemporaryDirectory() as folder,
        PluginHost(config=(config or Config()).for_scratch_store(folder)) as loom,
    ):
        for problem in loom.index(*paths).problems:
            raise InputError(str(problem))
        for report in loom.run("stories" if level == "story" else "topics", algorithm=algorithm):
            if report.error:
                raise PluginError(report.error)
        pages = {page.id: page for page in loom.export_pages()}
    given = _from_field(pages, labels) if isinstance(labels, str) else labels
    for missing in sorted(given.keys() - pages.keys()):
        raise InputError(f"the labels name a page that the input lacks: {missing!r}")
    known = {page: str(label).strip() for page, label in given.items() if label not in (None, "")}
    if not known:
        raise InputError("no page has a label")
    return score_grouping(known.values(), (getattr(pages[page], level) for page in known))


def _from_field(pages: Mapping[str, PageRow], field: str) -> dict[str, object]:
    labels = {
        page.id: value
        for page in pages.values()
        for name, value in page.meta.items()
        if name.strip().casefold() == field.casefold()
    }
    if not labels:
        fields = sorted({name for page in pages.values() for name in page.meta})
        raise InputError(
            f"no page has a `{field}`; their extra fields are: {', '.join(fields) or 'none'}"
        )
    return labels
