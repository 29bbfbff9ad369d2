import os

import pytest
from hypothesis import given
from hypothesis import strategies as st

from storyloom.errors import PluginError
from storyloom.runtime.workers import WorkerPool, read_ahead


@given(st.integers(0, 20), st.integers(0, 5))
def test_reading_ahead_keeps_the_order_and_its_distance(size, count):
    drawn = []
    items = (drawn.append(number) or number for number in range(size))
    seen = [(item, len(drawn)) for item in read_ahead(items, count)]
    assert seen == [(number, min(number + 1 + count, size)) for number in range(size)]


def test_a_pool_names_a_dead_worker_and_starts_another():
    with WorkerPool(1, "under test", background=True) as pool:
        with pytest.raises(PluginError, match="a process under test died"):
            pool.run(os._exit, 1)
        assert pool.run(os.getpid) != os.getpid()
