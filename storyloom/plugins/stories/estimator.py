"""Stories for the rows of a table, by scikit-learn's conventions and with no store."""

import warnings
from collections.abc import Iterable, Mapping
from datetime import date
from inspect import signature
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self

from msgspec.structs import replace

from storyloom.config import Config, load_config
from storyloom.errors import InputError
from storyloom.exporting.frames import LIBRARIES, installed_library, make_frame
from storyloom.indexer.frames import Table, library_of, plain_rows
from storyloom.indexer.records import DateOrder, ReadOptions
from storyloom.indexer.report import Problem, Watcher
from storyloom.model import Page
from storyloom.search.request import check_request
from storyloom.search.results import ResultGroup

if TYPE_CHECKING:
    import numpy as np
    from numpy.typing import NDArray

_LONGEST_HEADLINE = 200
_COLUMNS = ("story", "size", "label", "first", "last", "site_count", "keywords", "entities")


class StoryClusterer:
    """Gives each row of a table, or each of a list of texts, the number of its story.

    After `fit`, `labels_` has the numbers and `stories_` a row for each story. Story 0 is the
    largest. A row that is empty, or in a story of fewer than `min_size` rows, gets -1.
    `columns` and `date_order` are those of `ReadOptions`, and `config` that of `Storyloom`.
    """

    labels_: "NDArray[np.int64]"
    stories_: Any

    def __init__(
        self,
        *,
        min_size: int = 1,
        granularity: float | None = None,
        algorithm: str | None = None,
        columns: Mapping[str, str] | None = None,
        date_order: DateOrder | None = None,
        config: Config | str | Path | None = None,
    ) -> None:
        # `clone` needs the arguments kept as they came, so `fit` is what checks them.
        self.min_size, self.granularity, self.algorithm = min_size, granularity, algorithm
        self.columns, self.date_order, self.config = columns, date_order, config

    def fit(self, X: Iterable[Any] | Table, y: object = None) -> Self:
        """`X` is a data frame, or a list or column of texts or of dicts. `y` is ignored."""
        import numpy as np

        from storyloom.plugins.stories.hits import ClusterOptions, HitClusterer

        values = next(plain_rows([{"granularity": self.granularity, "algorithm": self.algorithm}]))
        options = check_request(values, ClusterOptions)
        config, records = self._config(), _records(X)
        pages: dict[str, Page] = {}
        places: dict[str, list[int]] = {}
        for place, page in self._pages(records, config):
            pages[page.id] = page
            places.setdefault(page.id, []).append(place)
        # In the order of their ids, so that shuffled rows give the same stories.
        ordered = [pages[identity] for identity in sorted(pages)]
        groups = HitClusterer(config).group(ordered, options).groups
        found = [(group, [row for hit in group.hits for row in places[hit.id]]) for group in groups]
        found.sort(key=lambda story: (-len(story[1]), min(story[1])))
        labels, stories = np.full(len(records), -1, np.int64), []
        for number, (group, rows) in enumerate(found):
            if len(rows) >= self.min_size:
                labels[rows] = number
                stories.append(_story(number, len(rows), group))
        library = own if (own := library_of(X)) in LIBRARIES else installed_library()
        self.labels_ = labels
        self.stories_ = make_frame(stories, _COLUMNS, library) if library else stories
        return self

    def fit_predict(self, X: Iterable[Any] | Table, y: object = None) -> "NDArray[np.int64]":
        return self.fit(X).labels_

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        return {name: getattr(self, name) for name in signature(type(self)).parameters}

    def set_params(self, **params: Any) -> Self:
        known = self.get_params()
        for name in params.keys() - known.keys():
            raise ValueError(f"no parameter is named {name!r}; there are: {', '.join(known)}")
        vars(self).update(params)
        return self

    def __repr__(self) -> str:
        usual = signature(type(self)).parameters
        given = (f"{k}={v!r}" for k, v in self.get_params().items() if v != usual[k].default)
        return f"{type(self).__name__}({', '.join(given)})"

    def __sklearn_tags__(self) -> Any:
        """Only scikit-learn calls this, so it is installed."""
        from sklearn.utils import InputTags, Tags, TargetTags

        inputs = InputTags(one_d_array=True, string=True, dict=True, allow_nan=True)
        return Tags("clusterer", TargetTags(required=False), input_tags=inputs)

    def _config(self) -> Config:
        if self.date_order not in (None, "dmy", "mdy"):
            raise InputError(f"`date_order` must be 'dmy' or 'mdy', not {self.date_order!r}")
        return self.config if isinstance(self.config, Config) else load_config(self.config)

    def _pages(self, records: list[Mapping[str, Any]], config: Config) -> list[tuple[int, Page]]:
        """Each row that is not empty, with its place. Equal rows, and no others, share an id."""
        from storyloom.indexer.cleaning import content_id
        from storyloom.indexer.columns import Columns
        from storyloom.indexer.intake import Intake
        from storyloom.runtime.workers import WorkerPool

        options = ReadOptions(
            columns={**(self.columns or {}), "id": ""}, date_order=self.date_order
        )
        columns = Columns(options.columns)
        for path in columns.mapped_paths:
            if records and not any(columns.holds(record, path) for record in records):
                raise columns.no_such_path(path, records[0])
        pages = []
        with WorkerPool(1, "reading the rows") as pool:
            intake = Intake(config, pool, _Strict(), options)
            for page, line, _ in intake.from_records(records, None):
                identity = content_id(page.site, page.published, page.title, page.text)
                pages.append(((line or 1) - 1, replace(page, id=identity, meta={})))
        if records and not pages:
            raise InputError(f"every row is empty: {intake.report.problems[0].cause}")
        if doubts := intake.report.warnings:
            warnings.warn(f"some dates were not used as given; {_at_row(doubts[0])}", stacklevel=3)
        return pages


class _Strict(Watcher):
    """A row may be empty, but a bad one must not pass for that."""

    def problem(self, problem: Problem) -> None:
        from storyloom.indexer.cleaning import NO_CONTENT

        if not problem.cause.startswith(NO_CONTENT):
            raise InputError(_at_row(problem).replace("--date-order", "`date_order`"))


def _at_row(problem: Problem) -> str:
    return f"row {(problem.line or 1) - 1}: {problem.cause}"


def _records(given: Iterable[Any] | Table) -> list[Mapping[str, Any]]:
    wanted = "give a data frame, or a list of texts or of dicts"
    if isinstance(given, str | bytes | Mapping) or not (
        isinstance(given, Iterable) or library_of(given)
    ):
        raise InputError(f"{wanted}, not one {type(given).__name__}")
    records: list[Mapping[str, Any]] = []
    for place, row in enumerate(plain_rows(given)):
        if not isinstance(row, str | Mapping | None):
            raise InputError(f"row {place} is of type {type(row).__name__}: {wanted}")
        records.append(row if isinstance(row, Mapping) else _as_fields(row or ""))
    return records


def _as_fields(text: str) -> dict[str, str]:
    """Headlines are grouped better as titles than as texts."""
    is_headline = len(text) <= _LONGEST_HEADLINE and "\n" not in text.strip()
    return {"title" if is_headline else "text": text}


def _story(number: int, size: int, group: ResultGroup) -> dict[str, Any]:
    days = [date.fromisoformat(day) if day else None for day in (group.first, group.last)]
    values = (number, size, group.label, *days, group.site_count, group.keywords, group.entities)
    return dict(zip(_COLUMNS, values, strict=True))
