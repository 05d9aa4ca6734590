"""`Dy2StTestBase`: a metaclass generates one case for each front end and mode that is enabled.

The tree's own metaclass also generates the forced cases, from a copy of the method with every
mode allowed. So the guards, and the pairs that cannot be run, are always that commit's.
"""

from __future__ import annotations

import functools
import inspect
import itertools
import unittest
from contextlib import ExitStack, contextmanager
from types import ModuleType
from typing import Any, Iterator

from ...upstream import harnesses
from .. import compiler, stage_requests, switches
from ..hooks import Function
from ..notes import note
from .base import Family, Step, Test

WRITTEN = "__pirboard_written__"  # a class's test methods, as its author wrote them


class Dy2St(Family):
    name = "dy2st"
    may_request = stage_requests.MENTIONS_PRIM
    harness: ModuleType

    def on_import(self, module: ModuleType) -> None:
        metaclass = vars(module).get(harnesses.METACLASS)
        if metaclass is None or metaclass.__module__ != module.__name__:
            return
        self.harness = module
        self.suffixes = _suffixes(module)
        create = metaclass.__new__

        def remember(meta: type, name: str, bases: Any, attrs: dict[str, Any]) -> Any:
            method = {
                key: value
                for key, value in attrs.items()
                if key.startswith("test") and inspect.isfunction(value)
            }
            return create(meta, name, bases, {**attrs, WRITTEN: method})

        metaclass.__new__ = staticmethod(remember)

    def claim(self, class_name: str, instance: unittest.TestCase) -> Test | None:
        cls = type(instance)
        case, _, suffix = instance._testMethodName.rpartition("__")
        if case not in _original_methods(cls) or suffix not in self.suffixes:
            return None
        possible = {self.suffixes[suffix] for suffix in self._forced_cases(cls, case)}
        test = Test(
            class_name, case, instance, self, {variant: [] for variant, _ in sorted(possible)}
        )
        for variant, mode in self._generated(cls, case):
            test.enabled.setdefault(variant, []).append(mode)
        for variant, mode in itertools.product(test.enabled, ("legacy", "pt", *switches.PIR_MODES)):
            if (variant, _generated_as(mode)) not in possible and mode not in test.enabled[variant]:
                reason = note("variant_not_run", variant=variant)
                test.inapplicable.setdefault(variant, {})[mode] = reason
        return test

    def stages(self, requests: set[str]) -> set[str]:
        """Only the harness enables `cinn`."""
        return requests & {stage_requests.PRIM}

    def place_of(self, instance: unittest.TestCase) -> tuple[str, str | None]:
        return self.suffixes[instance._testMethodName.rpartition("__")[2]]

    def ungenerated(self, cls: type) -> list[unittest.TestCase]:
        """Methods with every mode disabled, which upstream never sees."""
        hidden = []
        for case in _original_methods(cls):
            forced = self._forced_cases(cls, case)
            if forced and not self._generated(cls, case):
                instance = cls()
                instance._testMethodName = f"{case}__{min(forced)}"
                hidden.append(instance)
        return hidden

    @contextmanager
    def running(self, step: Step) -> Iterator[unittest.TestCase]:
        assert step.mode
        cls, case = type(step.test.instance), step.test.case
        mode = "pir" if step.enabled and step.mode == "prim" else step.mode  # it turns prim on
        own = mode in step.test.enabled[step.variant]
        wanted = step.variant, mode if own else _generated_as(mode)
        suffix = next(suffix for suffix, place in self.suffixes.items() if place == wanted)
        if not own:
            method = self._forced_cases(cls, case, cinn=step.mode == "cinn")[suffix]
            setattr(cls, f"{case}__{suffix}", method)
        with ExitStack() as stack:
            # A harness older than the wheel takes for granted that the old IR is on.
            if step.mode not in switches.PIR_MODES and switches.current_mode() == "pir":
                stack.enter_context(switches.in_ir("legacy"))
            if not own:
                stack.enter_context(switches.prim(step.mode in switches.PRIM_MODES))
                stack.enter_context(compiler.forcing_static_programs(step.mode))
            yield cls(f"{case}__{suffix}")

    def _generated(self, cls: type, case: str) -> list[tuple[str, str]]:
        """A subclass turns an inherited case off by setting its name to None."""
        places = self.suffixes.items()
        return [place for suffix, place in places if getattr(cls, f"{case}__{suffix}", None)]

    def _forced_cases(self, cls: type, case: str, cinn: bool = False) -> dict[str, Function]:
        method = _original_methods(cls)[case]

        @functools.wraps(method)
        def widened(*args: Any, **kwargs: Any) -> Any:
            if not cinn:
                return method(*args, **kwargs)
            # Inside the harness's guard, which turns CINN off for its PHI cases.
            with compiler.allowed_in_to_static():
                return method(*args, **kwargs)

        vars(widened)[harnesses.DISABLED_CASES] = []
        for name in (harnesses.IR, harnesses.BACKEND):
            if hasattr(self.harness, name):
                vars(widened)[harnesses.AXES[name]] = ~getattr(self.harness, name)(0)
        # Under our module's name, which is on none of the harness's lists of disabled files.
        attrs = {"__module__": __name__, case: widened}
        generated = vars(getattr(self.harness, harnesses.METACLASS)("Forced", (), attrs))
        names = {suffix: f"{case}__{suffix}" for suffix in self.suffixes}
        return {suffix: generated[name] for suffix, name in names.items() if name in generated}


def _generated_as(mode: str) -> str:
    return "pir" if mode in switches.PIR_MODES else mode


def _original_methods(cls: type) -> dict[str, Function]:
    layers = (vars(base).get(WRITTEN, {}) for base in reversed(cls.__mro__))
    return {name: function for layer in layers for name, function in layer.items()}


def _suffixes(harness: ModuleType) -> dict[str, tuple[str, str]]:
    """The variant and mode behind each suffix that this harness can put on a name."""
    front_ends, irs, backends = (
        [member.name for member in getattr(harness, name, ())] or [""] for name in harnesses.AXES
    )
    meanings = {**harnesses.ir_modes(front_ends), "": "pir"}
    return {
        "_".join(filter(None, (front_end, ir, backend))).lower(): (
            front_end.lower().replace("legacy_", ""),
            "cinn" if backend == harnesses.CINN_MEMBER else meanings[ir],
        )
        for front_end, ir, backend in itertools.product(front_ends, irs, backends)
        if ir in meanings and (backend != harnesses.CINN_MEMBER or meanings[ir] == "pir")
    }
