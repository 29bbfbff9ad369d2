import subprocess
import sys
from datetime import UTC, date, datetime

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest

from storyloom import InputError

COLUMNS = {
    "id": [1, 2],
    "headline": ["Ship blocks canal", "台风登陆"],
    "body": [None, "全市停课。"],
    "date": [datetime(2021, 3, 24, 10, tzinfo=UTC), None],
    "shares": [7, None],
    "tags": [["sea"], []],
}
TABLES = {
    "pandas": pd.DataFrame,
    "nullable": lambda columns: pd.DataFrame(columns).convert_dtypes(),
    "indexed": lambda columns: pd.DataFrame(columns).set_index(["date", "id"]),
    "records": lambda columns: pa.table(columns).to_pandas().to_dict("records"),
    "polars": pl.DataFrame,
    "lazy": pl.LazyFrame,
    "arrow": pa.table,
    "batch": pa.record_batch,
}


@pytest.mark.parametrize("make", TABLES.values(), ids=TABLES)
def test_a_table_is_added_row_by_row(loom, make):
    assert loom.add(make(COLUMNS)).failed == 0
    ship, storm = loom.page("1"), loom.page("2")
    assert (ship.title, ship.text) == ("Ship blocks canal", "")
    assert (ship.published, storm.published) == ("2021-03-24T10:00:00+00:00", None)
    assert ship.meta == {"shares": 7, "tags": ["sea"]}
    assert storm.meta == {"shares": None, "tags": []}


def test_a_table_is_clustered(loom):
    groups = loom.cluster(pl.DataFrame(COLUMNS)).groups
    assert [(group.hits[0].id, group.first) for group in groups] == [
        ("1", "2021-03-24"),
        ("2", None),
    ]


def test_the_libraries_values_in_plain_dicts(loom):
    extra = {"n": np.int64(3), "x": np.float32(0.1), "ok": np.True_, "in": {"a": [pd.NA, pd.NaT]}}
    dates = {
        "2021-03-24T10:00:00+00:00": np.datetime64("2021-03-24T10:00", "ns"),
        "2021-03-24T10:00:00+08:00": pd.Timestamp("2021-03-24 10:00", tz="Asia/Shanghai"),
        "2021-03-24": np.datetime64(date(2021, 3, 24)),
        None: np.datetime64("NaT", "ns"),
    }
    for number, (expected, given) in enumerate(dates.items()):
        fields = {"id": np.int64(number), "title": "Ship", "text": pd.NA, "published": given}
        assert not loom.add([fields | extra]).warnings
        page = loom.page(str(number))
        assert (page.text, page.published) == ("", expected)
        assert page.meta == {"n": 3, "x": 0.1, "ok": True, "in": {"a": [None, None]}}


def test_a_record_that_holds_itself_is_refused_alone(loom):
    endless = {"title": "Loop", "text": "Round", "url": "https://a.example/1"}
    endless["again"] = endless
    report = loom.add([endless, {"id": "1", "title": "Ship"}])
    assert "nested" in report.problems[0].cause and loom.page("1").title == "Ship"


def test_columns_of_one_name_are_refused(loom):
    with pytest.raises(InputError, match="different names"):
        loom.add(pd.DataFrame([["a", "b"]], columns=["title", "title"]))


def test_importing_loads_no_table_library():
    heavy = {"narwhals", "pandas", "polars", "pyarrow", "sklearn", "scipy", "numba"}
    code = f"import storyloom, sys; print(sys.modules.keys() & {heavy})"
    assert subprocess.check_output([sys.executable, "-c", code], text=True) == "set()\n"
