"""Write a file so that a failure leaves an earlier one of that name as it was."""

import fcntl
import os
import re
import secrets
import stat
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from functools import partial
from pathlib import Path
from typing import BinaryIO

from storyloom.errors import InputError

_OWNER_ONLY = 0o600


@contextmanager
def replacing(path: Path, *, private: bool = False) -> Iterator[BinaryIO]:
    """The new file gets the old one's mode and group. Nobody else can read a `private` one, unless
    the old one was for its group alone."""
    try:
        if path.exists() and not path.is_file():  # a device or a pipe
            with path.open("wb") as file:
                yield file
            return
        target = path.resolve()
        old = target.stat() if target.exists() else None
        _remove_abandoned(target)
        draft = target.with_name(f".storyloom-{secrets.token_hex(6)}.part")
        opener = partial(os.open, mode=_OWNER_ONLY if private or old else 0o666)
        try:
            with open(draft, "xb", opener=opener) as file:
                fcntl.flock(file, fcntl.LOCK_EX)
                if old and not (private and old.st_mode & stat.S_IROTH):
                    with suppress(PermissionError):  # with another group it stays private
                        os.fchown(file.fileno(), -1, old.st_gid)
                        os.fchmod(file.fileno(), stat.S_IMODE(old.st_mode))
                yield file
                file.flush()
                os.fsync(file.fileno())
                draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise InputError(f"cannot write {path}: {error.strerror}") from None


def _remove_abandoned(target: Path) -> None:
    """The drafts of killed writers, which no longer hold their locks."""
    ours = re.compile(rf"\.(?:storyloom-[0-9a-f]{{12}}|{re.escape(target.name)}\.\d+)\.part")
    for draft in target.parent.glob(".*.part"):
        if ours.fullmatch(draft.name):
            with suppress(OSError), draft.open("rb+") as file:
                fcntl.flock(file, fcntl.LOCK_EX | fcntl.LOCK_NB)
                draft.unlink()
