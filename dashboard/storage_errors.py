"""Turns a full disk or a failing database into one line for a command's user."""

import errno
from collections.abc import Iterator
from contextlib import contextmanager

from django.db import OperationalError

from runner import SetupError, is_full, paths

MARGIN = 2**20


class StorageError(SetupError):
    pass


@contextmanager
def as_one_line() -> Iterator[None]:
    try:
        yield
    except OperationalError as error:
        # SQLite calls a full disk an "I/O error" or "unable to open", depending on the moment.
        if is_full(paths.home(), MARGIN):
            raise StorageError(f"The disk of the data folder {paths.home()} is full.") from None
        first_line = str(error).partition("\n")[0]
        raise StorageError(f"The database failed: {first_line}") from None
    except OSError as error:
        if error.errno not in (errno.ENOSPC, errno.EDQUOT):
            raise
        raise StorageError(f"The disk is full, at {error.filename or paths.home()}.") from None
