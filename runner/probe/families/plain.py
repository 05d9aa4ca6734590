"""Plain unittest: no harness names a mode, so the whole case runs inside the one asked for."""

from __future__ import annotations

import unittest
from contextlib import contextmanager
from typing import ContextManager, Iterator

from paddle import pir_utils

from ...upstream.harnesses import PIR_GUARDS
from .. import compiler, stage_requests, switches
from ..hooks import overridden
from .base import Family, Step, Test, mentioned, reachable


class Plain(Family):
    name = "plain"
    may_request = stage_requests.MENTIONS_ANY
    launched: list[str]  # the modes that upstream starts the file in

    def claim(self, class_name: str, instance: unittest.TestCase) -> Test:
        # Read after the import, since a file may pick its IR at the top.
        self.launched = modes = sorted({m or switches.current_mode() for m in self.upstream_modes})
        if self._is_launched_in_old_ir() and mentioned(reachable(instance)) & PIR_GUARDS:
            modes = [*modes, "pir"]
        return Test(class_name, instance._testMethodName, instance, self, {"": modes})

    @contextmanager
    def running(self, step: Step) -> Iterator[unittest.TestCase]:
        instance, mode = step.test.instance, self.mode_to_set(step)
        if step.enabled and mode == "pir" and self._is_launched_in_old_ir():
            mode = self.launched[0]  # its own guard switches, and what is outside stays as it is
        with _decorated(instance) if step.decorated else in_mode(mode, step.enabled):
            yield instance

    def _is_launched_in_old_ir(self) -> bool:
        return set(self.launched).isdisjoint(switches.PIR_MODES)


def _decorated(instance: unittest.TestCase) -> ContextManager[None]:
    """Our stand-in for the decorator runs the body as upstream does: once in each IR."""
    name = instance._testMethodName
    return overridden(instance, **{name: pir_utils.test_with_pir_api(getattr(instance, name))})


@contextmanager
def in_mode(mode: str, enabled: bool) -> Iterator[None]:
    with switches.switched(mode), compiler.forcing_static_programs("" if enabled else mode):
        yield
