"""`test_with_pir_api` and its kin run a body once for each IR. Here it runs once, in one mode."""

from __future__ import annotations

import functools
import unittest
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any, Iterator

import paddle
from paddle import pir_utils

from ...upstream.harnesses import METACLASS, WRAPPERS, Wrapper
from .. import channel, evidence, stage_requests, switches
from ..hooks import Function, overridden
from .base import Family, Step, Test, reachable
from .plain import in_mode

MARK = "__pirboard_modes__"


class PirApi(Family):
    name = "pir_api"
    may_request = stage_requests.MENTIONS_ANY
    step: Step | None = None

    def prepare(self) -> None:
        # Paddle 3 has dropped these; without them the file would not import.
        for name, decorator in WRAPPERS.items():
            if decorator.in_paddle:
                setattr(pir_utils, name, self._replace(decorator, getattr(pir_utils, name, None)))

    def on_import(self, module: ModuleType) -> None:
        for name, decorator in WRAPPERS.items():
            original = vars(module).get(name)
            is_mark = METACLASS in vars(module) and name.startswith("test_")  # of Dy2St's harness
            is_own = getattr(original, "__module__", None) == module.__name__
            if is_own and not (decorator.in_paddle or is_mark):
                replace = self._replace_factory if decorator.takes_options else self._replace
                setattr(module, name, replace(decorator, original))

    def claim(self, class_name: str, instance: unittest.TestCase) -> Test | None:
        functions = reachable(instance)
        modes = {mode for function in functions for mode in getattr(function, MARK, ())}
        nested = {name for function in functions for name in function.__code__.co_names}
        for name, decorator in WRAPPERS.items():
            modes |= decorator.modes if name in nested else set()
        if not modes:
            return None
        modes.update(filter(None, self.upstream_modes))
        return Test(class_name, instance._testMethodName, instance, self, {"": sorted(modes)})

    @contextmanager
    def running(self, step: Step) -> Iterator[unittest.TestCase]:
        assert step.mode
        with ExitStack() as stack:
            # Upstream switches only inside the decorator. A forced mode covers the whole case.
            if not (step.enabled or step.decorated):
                stack.enter_context(in_mode(step.mode, enabled=False))
            stack.enter_context(overridden(self, step=step))
            yield step.test.instance

    def _replace_factory(self, decorator: Wrapper, original: Any) -> Function:
        return lambda *args, **kwargs: self._replace(decorator, original(*args, **kwargs))

    def _replace(self, decorator: Wrapper, original: Function | None) -> Function:
        def decorate(body: Function) -> Function:
            as_upstream = original(body) if original else _in_each_mode(decorator, body)

            @functools.wraps(body)
            def once(*args: Any, **kwargs: Any) -> Any:
                step = self.step
                if step is None or step.mode is None:
                    return as_upstream(*args, **kwargs)
                if original and decorator.compares and step.mode == "pt" and not step.solo:
                    with switches.switched("legacy"):  # its check is that the two agree
                        return original(_announced(body))(*args, **kwargs)
                with _guard(decorator, self.mode_to_set(step), step.enabled):
                    return body(*args, **kwargs)

            setattr(once, MARK, decorator.modes)
            return once

        return decorate


def _announced(body: Function) -> Function:
    """Announce each half, so that a failure of the legacy one is not put down to `pt`."""

    @functools.wraps(body)
    def half(*args: Any, **kwargs: Any) -> Any:
        in_reference, trace = switches.current_mode() != "pt", evidence.current.trace
        channel.send("progress", in_reference=in_reference)
        with overridden(trace, on=trace.on and not in_reference):
            return body(*args, **kwargs)

    return half


def _in_each_mode(decorator: Wrapper, body: Function) -> Function:
    def run(*args: Any, **kwargs: Any) -> None:
        for mode in sorted(decorator.modes):
            with _guard(decorator, mode, enabled=True):
                body(*args, **kwargs)

    return run


@contextmanager
def _guard(decorator: Wrapper, mode: str, enabled: bool) -> Iterator[None]:
    # Before OldIrGuard existed, the old-IR half ran with no guard at all.
    guarded = mode in switches.PIR_MODES or hasattr(pir_utils, "OldIrGuard")
    with ExitStack() as stack:
        if decorator.static and guarded and paddle.in_dynamic_mode():
            paddle.enable_static()
            stack.callback(paddle.disable_static)
        stack.enter_context(in_mode(mode, enabled))
        yield
