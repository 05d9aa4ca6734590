"""Reads a CI log of either format a piece at a time, so that its size costs no memory."""

import hashlib
from collections.abc import Iterator
from itertools import chain
from typing import NamedTuple, Protocol

from django.utils.translation import gettext as _

from dashboard.reported import ctest, junit
from dashboard.reported.tries import Entries
from runner import SetupError

MAX_LOG_MB = 512
CHUNK = 2**20
XML_STARTS = (b"<?xml", b"<!", b"<testsuite")


class Readable(Protocol):
    def read(self, size: int, /) -> bytes: ...


class ParsedLog(NamedTuple):
    name: str
    digest: str  # of its bytes
    entries: Entries


def check_size(size: int) -> None:
    if size > MAX_LOG_MB * 2**20:
        raise SetupError(_("A log can have at most %(count)s MB.") % {"count": MAX_LOG_MB})


def parse(file: Readable, name: str) -> ParsedLog:
    digest = hashlib.sha256()

    def chunks() -> Iterator[bytes]:
        size = 0
        while chunk := file.read(CHUNK):
            check_size(size := size + len(chunk))
            digest.update(chunk)
            yield chunk

    pieces = chunks()
    first = next(pieces, b"").removeprefix(b"\xef\xbb\xbf").lstrip()
    entries = (junit if first.startswith(XML_STARTS) else ctest).read(chain([first], pieces))
    if not entries.tries:
        raise SetupError(
            _("It has no results. Give ctest's output or JUnit XML, unpacked and in UTF-8.")
        )
    return ParsedLog(name, digest.hexdigest(), entries)
