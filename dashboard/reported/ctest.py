"""Reads ctest's output, alone or inside a CI job's log, with any rounds of retries."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator

from dashboard.reported.models import ReportedOutcome
from dashboard.reported.tries import Entries, EntryName
from runner.text import TERMINAL_COLOUR

MAX_LINE = 4096  # ctest's own lines are shorter, so the rest of a longer one is a test's output
OF_INTEREST = re.compile(r"Test +#\d|Start +\d|The following| - ")
# GitHub Actions' timestamp, which `gh run view --log` puts after the job and the step.
TIMESTAMP = re.compile(r"\ufeff?(?:[^\t]*\t[^\t]*\t\ufeff?)?\[?\d{4}-\d\d-\d\d[T ][\d:.]+Z?\]? ")
STARTED = re.compile(r" *Start +\d+: (\S+) *$")
ENDED = re.compile(r" *(?:\d+/\d+ )? *Test +#\d+: (\S.*?) \.++ *+(Passed|[A-Za-z ]{0,40}\*\*\*.*)")
SUMMARY = re.compile(r"\s*The following tests (?:FAILED|did not run):")
IN_SUMMARY = re.compile(r"\s*\d+ - (\S+) \(([^()]+)\)")


def read(chunks: Iterable[bytes]) -> Entries:
    """A summary only fills in for result lines that are missing.

    Paddle's scripts repeat old summaries at the end, and on CPU they list a test that failed every
    try under "successful after re-run".
    """
    entries, in_summary, starts = Entries(), False, Counter[str]()
    for line in lines_of_interest(chunks):
        if found := ENDED.match(line):
            tries = entries.of(EntryName(found[1]))
            if not 0 < starts[found[1]] <= tries.count:  # or a test printed it, and ctest did not
                tries.add(outcome_of(found[2]))
            in_summary = False
        elif found := STARTED.match(line):
            entries.of(EntryName(found[1]))
            starts[found[1]] += 1
            in_summary = False
        elif in_summary and (found := IN_SUMMARY.match(line)):
            if not (tries := entries.of(EntryName(found[1]))).count:
                tries.add(outcome_of(found[2]))
        elif "The following" in line:
            in_summary = bool(SUMMARY.match(line))
    return entries


def outcome_of(status: str) -> ReportedOutcome:
    """ctest counts an entry that it could not start as failed, and so does this."""
    word = status.removeprefix("***").removeprefix("Not Run (")
    if word.startswith(("Skipped", "Disabled")):
        return ReportedOutcome.SKIP
    if word.startswith("Timeout"):
        return ReportedOutcome.TIMEOUT
    return ReportedOutcome.PASS if status == "Passed" else ReportedOutcome.FAIL


def lines_of_interest(chunks: Iterable[bytes]) -> Iterator[str]:
    for whole_lines in blocks(chunks):
        for line in filter(OF_INTEREST.search, whole_lines.split("\n")):
            plain = (
                TERMINAL_COLOUR.sub("", line[:MAX_LINE]).replace("\0", "").rstrip().lstrip("\ufeff")
            )
            yield plain[stamp.end() :] if (stamp := TIMESTAMP.match(plain)) else plain


def blocks(chunks: Iterable[bytes]) -> Iterator[str]:
    rest = b""
    for chunk in chunks:
        whole_lines, _, rest = (rest + chunk).rpartition(b"\n")
        rest = rest[:MAX_LINE]
        yield whole_lines.decode(errors="replace")
    yield rest.decode(errors="replace")
