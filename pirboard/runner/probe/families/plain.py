"""Plain unittest: no harness names a mode, so the whole case runs inside the one asked for."""

from __future__ import annotations

import unittest
from contextlib import contextmanager
from typing import Iterator

from .. import compiler, switches
from .base import Family, Step, Test


class Plain(Family):
    name = "plain"

    def claim(self, class_name: str, instance: unittest.TestCase) -> Test:
        # Read after the import, since a file may pick its IR at the top.
        modes = sorted({mode or switches.current_mode() for mode in self.upstream_modes})
        return Test(class_name, instance._testMethodName, instance, self, {"": modes})

    @contextmanager
    def running(self, step: Step) -> Iterator[unittest.TestCase]:
        assert step.mode
        with in_mode(step.mode, step.enabled):
            yield step.test.instance


@contextmanager
def in_mode(mode: str, enabled: bool) -> Iterator[None]:
    with switches.switched(mode), compiler.forcing_static_programs("" if enabled else mode):
        yield
