"""The tests of one loaded file, and the running of them."""

from __future__ import annotations

import gc
import inspect
import itertools
import os
import random
import re
import sys
import time
import unittest
from contextlib import nullcontext
from pathlib import Path
from types import ModuleType
from typing import Any, Iterator, Tuple

import numpy as np
import paddle

from . import (
    channel,
    children,
    comparisons,
    compiler,
    evidence,
    explaining,
    origins,
    rewrite,
    tree,
    witness,
)
from .families.base import Family, Step, Test
from .outcomes import CaseResult

MENTIONS_BF16 = re.compile(rb"bf16|bfloat16|float_to_uint16", re.IGNORECASE)

Name = Tuple[str, str]  # class and case


def _flatten(suite: Any) -> Iterator[unittest.TestCase]:
    for item in suite:
        yield from _flatten(item) if isinstance(item, unittest.TestSuite) else [item]


def _classes(module: ModuleType) -> dict[type, str]:
    """The module's name for each test class. Generated classes often share a __name__."""
    names: dict[type, str] = {}
    for name, value in vars(module).items():
        is_case = inspect.isclass(value) and issubclass(value, unittest.TestCase)
        if is_case and (value not in names or name == value.__name__):
            names[value] = name
    return names


class Suite:
    def __init__(
        self,
        module: ModuleType,
        families: list[Family],
        seed: int,
        trace: bool,
        reaches_runner: bool,
    ) -> None:
        self.module, self.families, self.seed, self.trace = module, families, seed, trace
        self.reaches_runner = reaches_runner  # a script may end without running its tests
        source = Path(str(module.__file__)).read_bytes()
        self.bf16, self.seeds_itself = bool(MENTIONS_BF16.search(source)), b"seed(" in source
        # The import may have set seeds of its own, and upstream would keep those.
        self.python_random, self.numpy_random = random.getstate(), np.random.get_state()
        self.tests: dict[Name, Test] = {}
        self.classes, loader = _classes(module), unittest.TestLoader()
        self.instances = list(_flatten(loader.loadTestsFromModule(module)))
        if loader.errors:
            raise ImportError(loader.errors[0])

    def describe(self) -> dict[str, Any]:
        order = []  # as upstream runs them
        for instance in self.instances:
            test = self._add(instance)
            variant, mode = test.family.place_of(instance)
            order.append(
                {"class_name": test.class_name, "case": test.case, "variant": variant, "mode": mode}
            )
        for instance in self._ungenerated(list(self.classes)):
            self._add(instance)
        tests = [
            {
                "class_name": test.class_name,
                "case": test.case,
                "family": test.family.name,
                "enabled": test.enabled,
                "inapplicable": test.inapplicable,
                "certain": test.certain,
                "stages": test.stages,
                "is_imported_base": self._is_imported_base(test),
                "origin": origins.origin(test),
                **origins.subject(test),
            }
            for test in self.tests.values()
        ]
        facts = {"imports": tree.imported(), "reaches_runner": self.reaches_runner}
        return {"tests": tests, "order": order, **facts}

    def _is_imported_base(self, test: Test) -> bool:
        """Whether its class comes from another module, to be inherited from."""
        cls = type(test.instance)
        home = sys.modules.get(cls.__module__)
        if test.family.name != "plain" or home is self.module:
            return False
        is_base = any(cls in other.__mro__[1:] for other in self.classes)
        is_helper = not cls.__module__.rpartition(".")[2].startswith("test_")
        return getattr(home, cls.__name__, None) is cls and (is_base or is_helper)

    def _ungenerated(self, classes: list[type]) -> Iterator[unittest.TestCase]:
        for cls, family in itertools.product(classes, self.families):
            yield from family.ungenerated(cls)

    def _class_name(self, instance: unittest.TestCase) -> str:
        return self.classes.get(type(instance), type(instance).__name__)

    def _add(self, instance: unittest.TestCase) -> Test:
        claims = (family.claim(self._class_name(instance), instance) for family in self.families)
        test = next(filter(None, claims))
        test.family.read_requests(test)
        if hasattr(self.module, "load_tests") and test.case == instance._testMethodName:
            # load_tests can add one method many times, with other arguments.
            names = itertools.chain([test.case], (f"{test.case}[{n}]" for n in itertools.count(2)))
            test.case = next(name for name in names if (test.class_name, name) not in self.tests)
        return self.tests.setdefault((test.class_name, test.case), test)

    def _find(self, name: Name) -> Test:
        """A file that is loaded again for one case reads no more of its tests than it must."""
        class_name, method = name[0], name[1].partition("[")[0]
        if name not in self.tests:
            known = {id(test.instance) for test in self.tests.values()}
            classes = [cls for cls in self.classes if self.classes[cls] == class_name]
            for instance in itertools.chain(self.instances, self._ungenerated(classes)):
                fits = instance._testMethodName.startswith(method) and id(instance) not in known
                if fits and self._class_name(instance) == class_name:
                    self._add(instance)
                    if name in self.tests:
                        break
        return self.tests[name]

    def run(self, steps: list[dict[str, Any]]) -> None:
        result = CaseResult(alone=len(steps) == 1)
        os.set_blocking(1, True)  # all forks share this setting
        random.setstate(self.python_random)  # Python seeds itself anew in a fork
        for index, fields in enumerate(steps):
            test = self._find((fields.pop("class_name"), fields.pop("case")))
            wrong_answers, explain = fields.pop("wrong_answers"), fields.pop("explain")
            step = Step(test, **fields)
            if index and not (self.seeds_itself or test.family.seeds_itself):
                self._rewind()
            with explaining.watching(explain) if explain else nullcontext():
                attempt = self._attempt(step, result, wrong_answers)
            channel.send("end", attempt=attempt)
            if not result.alone:  # or SOT's many collections would each walk all that is left
                gc.collect()
                gc.freeze()

    def _rewind(self) -> None:
        """Give a replayed case the random numbers that it gets alone, so only order differs."""
        paddle.seed(self.seed)
        random.setstate(self.python_random)
        np.random.set_state(self.numpy_random)

    def _attempt(self, step: Step, result: CaseResult, wrong_answers: bool) -> dict[str, Any]:
        seen = evidence.begin()
        seen.bf16, seen.lenient, seen.trace.on = (
            self.bf16,
            step.lenient,
            self.trace and result.alone,
        )
        seen.wrong_mode = (step.mode or "") if wrong_answers else ""
        children.begin()
        start, imported = time.monotonic(), len(rewrite.loaded)
        witness.mark_pir_program()
        test = step.test
        compiler.begin(not step.enabled, test.requests, step.note_request)
        with test.family.running(step) if step.mode else nullcontext(test.instance) as instance:
            result.run(instance)
            witness.check_pir_program()
        comparisons.measure_batches()
        children.end()
        return {
            **result.report(step.mode or "", seen),
            "seconds": time.monotonic() - start,
            "late_imports": rewrite.loaded[imported:],
            "subject": origins.subject_as_run(test, instance),
        }
