import os
import tempfile
import time
from pathlib import Path

import psutil
import pytest

from storyloom.errors import BusyError
from storyloom.runtime import deadline
from storyloom.runtime.deadline import Deadline, DeadlineError, check_deadline
from storyloom.runtime.limiter import Limiter
from storyloom.runtime.workers import WorkerPool
from tests.support import eventually


def test_only_slow_work_needs_a_slot(monkeypatch):
    slow = Limiter(1, "busy")
    with slow.slot(), Deadline(60, 60, slow).applied():
        check_deadline()
        monkeypatch.setattr(deadline, "_QUICK_SECONDS", 0)
        with pytest.raises(BusyError):
            check_deadline()
    for _ in range(2):
        with Deadline(60, 60, slow).applied():
            check_deadline()
            check_deadline()


def test_an_overdue_task_is_killed_and_the_pool_goes_on():
    with WorkerPool(1, "under test", background=True) as pool:
        worker, left = pool.run(os.getpid), pool.run(tempfile.mkdtemp)
        with Deadline(60, 0.3, Limiter(1, "busy")).applied(), pytest.raises(DeadlineError):
            pool.run(time.sleep, 600)
        eventually(lambda: not psutil.pid_exists(worker))
        assert not Path(left).exists()
        assert pool.run(os.getpid) != worker
