"""Replays a case's programs after it has ended, to name the operator behind a diff."""

from __future__ import annotations

import traceback
from contextlib import contextmanager
from typing import Iterator

import paddle

from .. import channel, evidence, switches
from . import by_line, by_rule, capture

_recorder = capture.Recorder()


def install() -> None:
    """Before the file is imported, since it may bind `decompose` to a name of its own."""
    _recorder.install()


@contextmanager
def watching(how: str) -> Iterator[None]:
    """`how` is "lines" for one IR against the other, and otherwise it is pir against prim.

    "rules" holds all of prim back. "own rules" lets the test's own calls of `decompose` through.
    """
    recorder = _recorder
    recorder.is_on, recorder.holds_prim_back = True, how != "lines"
    recorder.lets_test_decompose = how == "own rules"
    lines = by_line.Lines()
    with lines.noted(how == "lines"):
        yield
    recorder.is_on = evidence.current.trace.on = False
    paddle.enable_static()
    switches.core._set_prim_all_enabled(False)
    try:
        findings = lines.findings(recorder) if how == "lines" else by_rule.findings(recorder)
        for found in findings:  # each is sent at once, since the next step may crash Paddle
            channel.send("progress", findings=found)
    except Exception:
        traceback.print_exc()
