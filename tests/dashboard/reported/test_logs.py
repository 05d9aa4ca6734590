import io
import re
import tracemalloc
from itertools import chain, repeat

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from dashboard.reported import ctest, logs, tries
from runner import SetupError

FIRST_ROUND = {
    "test_pass": "pass",
    "test_fail": "fail",
    "test_slow": "timeout",
    "test_skip": "skip",
    "test_off": "skip",
    "test_crash": "fail",
    "test_retry": "fail",
    "test_twin": "pass",
    "test_pass_static_build": "pass",
    "test_twin_other": "fail",
    "allocator_test": "pass",
}
IN_THE_END = FIRST_ROUND | {"test_retry": "flaky", "test_first_only": "fail"}
STAMP = "2025-06-01T02:03:04.1234567Z "


def outcomes(text):
    entries = logs.parse(io.BytesIO(text.encode()), "").entries
    return {entry.name: each.outcome for entry, each in entries.tries.items()}


@pytest.mark.parametrize(
    "line",
    [
        "{}\n",
        "{}\r\n",
        STAMP + "{}\n",
        f"GPU\tRun tests\t{STAMP}" + "{}\n",
        "\x1b[1;31m{}\x1b[0m\n",
    ],
)
def test_ctests_rounds_however_ci_prints_them(ci, line):
    assert outcomes("\ufeff" + "".join(map(line.format, ci.log.splitlines()))) == IN_THE_END


def test_a_summary_alone_gives_its_failures_and_no_pass(ci):
    summary = ci.first_round[ci.first_round.index("The following tests did not run") :]
    assert outcomes(summary) == {name: o for name, o in FIRST_ROUND.items() if o != "pass"}


def test_a_log_that_is_cut_short_gives_no_result_for_what_was_running(ci):
    cut = ci.log[: re.search(r"Start +\d+: test_slow\n", ci.log).end()]
    assert outcomes(cut)["test_slow"] is None


@settings(derandomize=True, max_examples=20, deadline=None)
@given(size=st.integers(1, 300))
def test_where_the_pieces_end_changes_nothing(ci, size):
    data = ci.log.encode()
    entries = ctest.read(data[start : start + size] for start in range(0, len(data), size))
    assert {entry.name: each.outcome for entry, each in entries.tries.items()} == IN_THE_END


def test_ctests_junit(ci):
    found = outcomes(ci.ctest_xml)
    assert found.pop("test_slow") in ("fail", "timeout")  # only a newer ctest says which
    assert found == {name: outcome for name, outcome in FIRST_ROUND.items() if name != "test_slow"}


def test_retries_in_junit():
    cases = """<testsuite name="pytest">
    <testcase classname="t" name="reran"/><testcase classname="t" name="reran"/>
    <testcase classname="t" name="never"/><testcase classname="t" name="never"><error/></testcase>
    <testcase classname="t" name="surefire"><flakyFailure/></testcase>
    <testcase classname="t" name="slow"><failure message="Failed: Timeout &gt;5.0s"/></testcase>
    </testsuite>"""
    assert list(outcomes(cases).values()) == ["flaky", "fail", "flaky", "timeout"]


class Endless:
    """A head, and then the same piece again and again."""

    def __init__(self, head, piece, megabytes=10**6, tail=b""):
        megabyte = piece * (2**20 // len(piece))
        self.pieces, self.served = chain([head], repeat(megabyte, megabytes), [tail]), 0

    def read(self, size):
        self.served += 1
        return next(self.pieces, b"")


@pytest.mark.parametrize(
    ("head", "piece", "tail"),
    [
        (b"Start 1: a\n", b"some output of a test " * 20 + b"\n", b""),
        (b"Start 1: a\n", b"one line with no end ", b""),
        (b"<testsuite><testcase name='a'>", b"output " * 99 + b"\n", b"</testcase></testsuite>"),
    ],
    ids=["lines", "one line", "xml"],
)
def test_memory_does_not_grow_with_the_log(head, piece, tail):
    log = Endless(head, piece, 40, tail)
    tracemalloc.start()
    entries = logs.parse(log, "").entries
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    assert (len(entries.tries), log.served > 40, peak < 10 * 2**20) == (1, True, True)


@pytest.mark.parametrize(
    ("head", "piece", "cause", "most_read"),
    [
        (b'<!DOCTYPE a [<!ENTITY b "c">]><testsuite>', b"&b;", "entities", 1),
        (b'<?xml version="1.0"?><!DOCTYPE a SYSTEM "a.dtd"><a>', b" ", "entities", 1),
        (b"<testsuite>", b"<a>", "nested at most 50", 2),
        (b'<testsuite name="', b"a", "at most 16 MB", 18),
        (b"<testsuite></wrong>", b" ", "damaged", 1),
        (b'<?xml version="1.0" encoding="what"?>', b" ", "damaged", 1),
        (b"<testsuite><testcase name='" + b"a" * 3000 + b"'/>", b" ", "2,000 characters", 1),
        (b"".join(b"Start 1: t%d\n" % n for n in range(101)), b" ", "at most 100 entries", 1),
        (b"text", b"more", "at most 20 MB", 21),
    ],
    ids=range(9),
)
def test_a_refusal_comes_at_once(head, piece, cause, most_read, monkeypatch):
    monkeypatch.setattr(logs, "MAX_LOG_MB", 20)
    monkeypatch.setattr(tries, "MAX_ENTRIES", 100)
    with pytest.raises(SetupError, match=cause):
        logs.parse(log := Endless(head, piece), "")
    assert log.served <= most_read


@pytest.mark.parametrize("text", ["", "make: all done\n", "<testsuites/>"])
def test_a_log_with_no_results_is_refused(text):
    with pytest.raises(SetupError, match="no results"):
        outcomes(text)
