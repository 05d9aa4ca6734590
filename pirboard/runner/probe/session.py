"""One imported test file: its tests, and the running of them."""

from __future__ import annotations

import gc
import importlib
import inspect
import itertools
import os
import random
import re
import sys
import time
import unittest
from contextlib import ExitStack, nullcontext
from pathlib import Path
from types import ModuleType
from typing import Any, Iterator

import numpy as np
import paddle

from . import (
    assertions,
    channel,
    compiler,
    evidence,
    origins,
    rewrite,
    switches,
    tracing,
    tree,
    witness,
)
from .families import FAMILIES
from .families.base import Family, Step, Test
from .verdicts import Verdict, describe_error

MENTIONS_BF16 = re.compile(rb"bf16|bfloat16|float_to_uint16", re.IGNORECASE)

_launch = ExitStack()  # never closed: the process ends inside it


def load(config: dict[str, Any]) -> Session | None:
    """Import the file as upstream's tools/test_runner.py does. A failure is sent, not raised."""
    tree.roots[:] = [os.path.realpath(root) for root in config["roots"]]
    root, file = Path(tree.roots[0]), config["file"]
    folders = ((root / file).parent, root / "test", root / "test/legacy_test", root / "tools")
    sys.path[:0] = map(str, folders)
    sys.argv[:] = [str(root / file)]
    sys.dont_write_bytecode = True  # most of the tree is shared with other jobs
    families = [family(file, config["upstream_modes"], config["seed"]) for family in FAMILIES]
    _install(families, config)
    _seed(config["seed"])
    try:
        if config["static"]:
            paddle.enable_static()
        _launch.enter_context(
            paddle.base.program_guard(paddle.base.Program(), paddle.base.Program())
        )
        _launch.enter_context(paddle.base.scope_guard(paddle.base.core.Scope()))
        _launch.enter_context(paddle.base.unique_name.guard())
        session = Session(_import(root / file), families, config["seed"], config["trace"])
    except BaseException as error:
        channel.send("import_failed", **describe_error(error))
        return None
    gc.freeze()  # or each fork would copy every page that the collector walks
    return session


def _install(families: list[Family], config: dict[str, Any]) -> None:
    def on_import(module: ModuleType) -> None:
        for family in families:
            family.on_import(module)

    switches.install()
    assertions.install()
    witness.install()
    compiler.install(config["cinn"], force_cinn="cinn" not in config["upstream_modes"])
    tracing.install()
    rewrite.install(on_import)
    for family in families:
        family.prepare()


def _import(path: Path) -> ModuleType:
    module = importlib.import_module(path.stem)
    if Path(getattr(module, "__file__", None) or "") != path:
        raise ImportError(f"{path.name} has the name of another module, which is imported instead")
    return module


def _seed(seed: int) -> None:
    random.seed(seed)
    np.random.seed(seed)
    paddle.seed(seed)


def _flatten(suite: Any) -> Iterator[unittest.TestCase]:
    for item in suite:
        yield from _flatten(item) if isinstance(item, unittest.TestSuite) else [item]


class Session:
    def __init__(self, module: ModuleType, families: list[Family], seed: int, trace: bool) -> None:
        self.families, self.seed, self.trace = families, seed, trace
        source = Path(str(module.__file__)).read_bytes()
        self.bf16, self.seeds_itself = bool(MENTIONS_BF16.search(source)), b"seed(" in source
        # The import may have set seeds of its own, and upstream would keep those.
        self.python_random, self.numpy_random = random.getstate(), np.random.get_state()
        self.tests: dict[tuple[str, str], Test] = {}
        self.order: list[dict[str, str | None]] = []  # as upstream runs them
        self._collect(module)

    def _collect(self, module: ModuleType) -> None:
        # Generated classes often share a __name__, so the module's name for each one wins.
        names: dict[type, str] = {}
        for name, value in vars(module).items():
            is_case = inspect.isclass(value) and issubclass(value, unittest.TestCase)
            if is_case and (value not in names or name == value.__name__):
                names[value] = name
        loader = unittest.TestLoader()
        instances = list(_flatten(loader.loadTestsFromModule(module)))
        if loader.errors:
            raise ImportError(loader.errors[0])
        for instance in instances:
            cls = type(instance)
            test = self._add(names.get(cls, cls.__name__), instance, hasattr(module, "load_tests"))
            variant, mode = test.family.place_of(instance)
            self.order.append(
                {"class_name": test.class_name, "case": test.case, "variant": variant, "mode": mode}
            )
        for (cls, name), family in itertools.product(names.items(), self.families):
            for instance in family.ungenerated(cls):
                self._add(name, instance, repeats=False)

    def _add(self, class_name: str, instance: unittest.TestCase, repeats: bool) -> Test:
        claims = (family.claim(class_name, instance) for family in self.families)
        test = next(filter(None, claims))
        if repeats and test.case == instance._testMethodName:
            # load_tests can add one method many times, with other arguments.
            names = itertools.chain([test.case], (f"{test.case}[{n}]" for n in itertools.count(2)))
            test.case = next(name for name in names if (class_name, name) not in self.tests)
        return self.tests.setdefault((class_name, test.case), test)

    def describe(self) -> dict[str, Any]:
        tests = [
            {
                "class_name": test.class_name,
                "case": test.case,
                "family": test.family.name,
                "enabled": test.enabled,
                "inapplicable": test.inapplicable,
                "certain": test.certain,
                "origin": origins.origin(test),
                **origins.subject(test),
            }
            for test in self.tests.values()
        ]
        return {"tests": tests, "order": self.order, "imports": tree.imported()}

    def run(self, orders: list[dict[str, Any]]) -> None:
        verdict = Verdict(alone=len(orders) == 1)
        random.setstate(self.python_random)  # Python seeds itself anew in a fork
        for index, order in enumerate(orders):
            channel.send("begin", index=index)
            test = self.tests[order.pop("class_name"), order.pop("case")]
            step = Step(test, **order)
            if index and not (self.seeds_itself or test.family.seeds_itself):
                self._rewind()
            channel.send("end", attempt=self._attempt(step, verdict))

    def _rewind(self) -> None:
        """The same numbers as from a clean state, so that luck does not pass for order."""
        paddle.seed(self.seed)
        random.setstate(self.python_random)
        np.random.set_state(self.numpy_random)

    def _attempt(self, step: Step, verdict: Verdict) -> dict[str, Any]:
        seen = evidence.begin()
        seen.bf16, seen.lenient, seen.trace.on = (
            self.bf16,
            step.lenient,
            self.trace and verdict.alone,
        )
        start = time.monotonic()
        witness.mark_pir_program()
        test = step.test
        with test.family.running(step) if step.mode else nullcontext(test.instance) as instance:
            verdict.run(instance)
            witness.check_pir_program()
        return {
            **verdict.report(step.mode or "", seen),
            "seconds": time.monotonic() - start,
            "subject": origins.subject_as_run(test, instance),
        }
