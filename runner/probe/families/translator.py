"""Translator tests build an old program and translate it. That is `pt`, and nothing else."""

from __future__ import annotations

import unittest
from contextlib import contextmanager
from typing import Iterator

from .. import switches
from ..notes import note
from .base import Family, Step, Test, mentioned, reachable

TRANSLATES = {"translate_to_pir", "translate_to_pir_with_param_map"}
REASON = note("only_translates")


class Translator(Family):
    name = "translator"

    def claim(self, class_name: str, instance: unittest.TestCase) -> Test | None:
        names = mentioned(reachable(instance))
        if not names & TRANSLATES or "Executor" in names:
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
