"""A change to a file, in the form that `git apply` takes."""

import difflib
import io
from collections.abc import Iterator

NO_NEWLINE = b"\n\\ No newline at end of file\n"


def patch(path: str, old: bytes, new: bytes) -> bytes:
    return b"".join(_lines(path, old, new)) if old != new else b""


def _lines(path: str, old: bytes, new: bytes) -> Iterator[bytes]:
    names = _quoted(f"a/{path}"), _quoted(f"b/{path}")
    yield b"diff --git %s %s\n" % names
    # As git does, break lines at LF alone.
    versions = io.BytesIO(old).readlines(), io.BytesIO(new).readlines()
    for line in difflib.diff_bytes(difflib.unified_diff, *versions, *names):
        yield line if line.endswith(b"\n") else line + NO_NEWLINE


def _quoted(name: str) -> bytes:
    data = name.encode()
    parts = [bytes([c]) if 32 < c < 127 and c not in b'"\\' else b"\\%03o" % c for c in data]
    return data if len(b"".join(parts)) == len(data) else b'"%s"' % b"".join(parts)
