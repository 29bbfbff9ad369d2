from hypothesis import given
from hypothesis import strategies as st

from storyloom.algorithms.timelines.precedence import places


@given(st.lists(st.tuples(st.integers(0, 9), st.integers(0, 3)), min_size=1))
def test_a_place_follows_all_that_were_certainly_earlier(entries):
    times = [(start, start + length) for start, length in entries]
    found = places(times)
    assert min(found) == 1
    for (_, end), place in zip(times, found, strict=True):
        for (start, _), other in zip(times, found, strict=True):
            assert place < other or end >= start
