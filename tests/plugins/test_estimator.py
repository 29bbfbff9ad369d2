import json
from collections import Counter
from pathlib import Path

import numpy as np
import pandas as pd
import polars as pl
import pyarrow as pa
import pytest
from sklearn.base import clone, is_clusterer
from sklearn.metrics import adjusted_rand_score
from sklearn.pipeline import make_pipeline

from storyloom import InputError, StoryClusterer
from tests.support import ROOT
from tests.test_docs import blocks

ROWS = [
    json.loads(line)
    for file in sorted(ROOT.glob("storyloom/sample/*.jsonl"))
    for line in file.read_text().splitlines()
]


@pytest.mark.parametrize("make", [pd.DataFrame, pl.DataFrame, pa.Table.from_pylist])
def test_rows_get_the_stories_of_their_pages(loom, make):
    table, model = make(ROWS), StoryClusterer()
    labels = model.fit_predict(table).tolist()
    story = {hit.id: group.id for group in loom.cluster(ROWS).groups for hit in group.hits}
    assert adjusted_rand_score([story[row["id"]] for row in ROWS], labels) > 0.95
    assert type(model.stories_) is type(table)
    sizes = pa.table(model.stories_)["size"].to_pylist()
    assert list(enumerate(sizes)) == sorted(Counter(labels).items())
    assert sizes == sorted(sizes, reverse=True) and sizes[0] > 2


@pytest.mark.parametrize("make", [list, iter, pd.Series])
def test_empty_and_equal_rows_keep_their_places(make):
    texts = ["", "台风登陆", "Ship blocks canal", None, pd.NA, "Ship blocks canal", " "]
    assert StoryClusterer().fit_predict(make(texts)).tolist() == [-1, 1, 0, -1, -1, 0, -1]
    assert not list(Path().iterdir())


def test_a_text_may_be_longer_than_a_title():
    assert StoryClusterer().fit_predict(["A ship blocks the canal. " * 500]).tolist() == [0]


def test_granularity_changes_the_number_of_stories():
    counts = [len(StoryClusterer(granularity=g).fit(ROWS).stories_) for g in np.array([0.2, 0.9])]
    assert counts[0] < counts[1]


def test_one_id_or_url_may_be_on_different_rows():
    rows = [{"id": 1, "url": "https://a.example/", "title": t} for t in ("Ship sinks", "台风登陆")]
    assert StoryClusterer().fit_predict(rows).tolist() == [0, 1]


def test_more_rows_than_the_server_takes():
    assert StoryClusterer().fit_predict([f"Item {n}" for n in range(2100)]).min() == 0


def test_scikit_learn_takes_it():
    model = clone(StoryClusterer(columns={"text": "a"}).set_params(min_size=2))
    assert repr(model) == "StoryClusterer(min_size=2, columns={'text': 'a'})"
    assert is_clusterer(model) and not hasattr(model, "labels_")
    table = pd.DataFrame({"a": ["台风登陆", "Ship sinks", "Ship sinks"]})
    assert make_pipeline(model).fit_predict(table).tolist() == [-1, 0, 0]
    with pytest.raises(ValueError, match="no parameter"):
        model.set_params(size=2)


def test_no_table_library_is_needed(monkeypatch):
    monkeypatch.setattr("storyloom.exporting.frames.find_spec", lambda name: None)
    assert StoryClusterer().fit(["Ship sinks"]).stories_[0]["label"] == "Ship sinks"
    assert StoryClusterer().fit([]).stories_ == []


@pytest.mark.parametrize(
    ("options", "given", "cause"),
    [
        ({}, "Ship sinks", "not one str"),
        ({}, [[0.1, 0.2]], "row 0 is of type list"),
        ({}, [{"price": 3}], "every row is empty.*'price'"),
        ({}, [{"title": "Ship", "date": "03/04/2021"}], "row 0.*`date_order`"),
        ({"columns": {"text": "bdy"}}, [{"title": "Ship"}], "no record has 'bdy'"),
        ({"algorithm": "magic"}, ["Ship"], "magic"),
    ],
)
def test_bad_input_is_named(options, given, cause):
    with pytest.raises(InputError, match=cause):
        StoryClusterer(**options).fit(given)


def test_a_bad_date_costs_no_row():
    with pytest.warns(UserWarning, match="row 0"):
        assert StoryClusterer().fit_predict([{"title": "Ship", "date": "soon"}]).tolist() == [0]


def test_the_examples(capsys):
    pd.DataFrame(ROWS).to_csv("news.csv", index=False)
    names = {}
    exec(blocks("README.md", "python")[0], names)
    assert names["df"]["story"].value_counts()[0] == names["model"].stories_["size"][0] > 2
    for block in blocks("docs/dataframes.md", "python"):
        exec(block, {})
    shown = capsys.readouterr().out
    assert "[ 0 -1  1  0]" in shown and "2021-03-24" in shown
