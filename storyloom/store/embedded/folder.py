"""The data folder and its locks. It is private, since it holds the passwords of feeds."""

import fcntl
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from storyloom.errors import StoreError

DATABASE, INDEXES, WRITERS = "storyloom.sqlite", "search", "writers.lock"
_OPENING = "storyloom.lock"
_CONTENT = (INDEXES, DATABASE, f"{DATABASE}-wal", f"{DATABASE}-shm")


def prepare_folder(folder: Path, create: bool) -> None:
    try:
        if not create and not (folder / DATABASE).exists():
            raise StoreError(f"there is no store in {folder}: check `--data` and `--config`")
        folder.mkdir(0o700, parents=True, exist_ok=True)
        (folder / INDEXES).mkdir(0o700, exist_ok=True)
        # Closing a file drops the process's SQLite locks on it, so nobody may connect meanwhile.
        with locked(folder / _OPENING), suppress(FileExistsError):
            (folder / DATABASE).touch(0o600, exist_ok=False)  # SQLite gives its log the same mode
    except OSError as error:
        raise StoreError(f"cannot write to the data folder {folder}: {error.strerror}") from None
    for name in _CONTENT:
        _make_private(folder / name)
    with suppress(OSError):  # a folder with other files in it is not ours to close
        if {path.name for path in folder.iterdir()} <= {*_CONTENT, WRITERS, _OPENING}:
            _make_private(folder)


def _make_private(path: Path) -> None:
    """Tighten a mode that lets everyone read. Whoever may write shares the store on purpose."""
    with suppress(OSError):  # it is absent, or another user's
        mode = stat.S_IMODE(path.stat().st_mode)
        if mode & stat.S_IROTH and not mode & stat.S_IWOTH:
            path.chmod(mode & ~(0o007 if mode & stat.S_IWGRP else 0o077))


@contextmanager
def locked(path: Path, *, shared: bool = False) -> Iterator[None]:
    """The system releases the lock when its process ends, even by a crash."""
    with path.open("a") as file:
        fcntl.flock(file, fcntl.LOCK_SH if shared else fcntl.LOCK_EX)
        yield


def is_locked(path: Path) -> bool:
    with path.open("a") as file:
        try:
            fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
        except BlockingIOError:
            return True
    return False
