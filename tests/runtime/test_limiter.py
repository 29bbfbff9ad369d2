import pytest

from storyloom.errors import BusyError
from storyloom.runtime.limiter import Limiter
from storyloom.store.lease import leased


@pytest.mark.parametrize("shared", [False, True])
def test_slots_are_counted_and_given_back(loom, shared):
    def lease(slot):
        return leased(loom.store, f"slot {slot}", 60, wait=False)

    limiters = [Limiter(2, "busy", lease) for _ in range(3)] if shared else [Limiter(2, "busy")] * 3
    first, second, third = limiters
    for _ in range(2):
        with first.slot(), second.slot(), pytest.raises(BusyError, match="busy"), third.slot():
            pass
