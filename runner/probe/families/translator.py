"""Translator tests build an old program and translate it. That is `pt`, and nothing else."""

from __future__ import annotations

import unittest
from contextlib import contextmanager
from typing import Iterator

from ...upstream import harnesses
from .. import switches
from ..notes import note
from .base import Family, Step, Test, mentioned, reachable

REASON = note("only_translates")


class Translator(Family):
    name = "translator"

    def claim(self, class_name: str, instance: unittest.TestCase) -> Test | None:
        if not harnesses.only_translates(mentioned(reachable(instance))):
            return None
        others = dict.fromkeys(("legacy", *switches.PIR_MODES), REASON)
        return Test(
            class_name, instance._testMethodName, instance, self, {"": ["pt"]}, {"": others}
        )

    @contextmanager
    def running(self, step: Step) -> Iterator[unittest.TestCase]:
        # The test does the translating. Some go on to build PIR, so only the start is set.
        with switches.in_ir("pt" if switches.current_mode() == "pt" else "legacy"):
            yield step.test.instance
