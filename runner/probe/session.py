"""One imported test file: its tests, and the running of them."""

from __future__ import annotations

import functools
import gc
import importlib
import inspect
import itertools
import random
import re
import sys
import time
import unittest
from contextlib import ExitStack, nullcontext
from dataclasses import dataclass, field
from pathlib import Path
from types import ModuleType
from typing import Any, Iterator, Sequence, Tuple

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

Name = Tuple[str, str]  # class and case


@dataclass
class Known:
    """From a file's first load. Reading its tests again would take longer than running one."""

    places: dict[Name, int] = field(default_factory=dict)
    methods: dict[str, Sequence[str]] = field(default_factory=dict)  # by class


class File:
    """Imported as upstream's tools/test_runner.py imports it, as often as asked."""

    def __init__(self, config: dict[str, Any]) -> None:
        self.config, self.guards = config, ExitStack()
        self.known = Known()

    def load(self) -> bool:
        """A failure is sent, not raised."""
        config, base = self.config, paddle.base
        path, seed = _enter(config), config["seed"]
        families = [kind(config["file"], config["upstream_modes"], seed) for kind in FAMILIES]
        _install(families, config)
        _seed(seed)
        try:
            if config["static"]:
                paddle.enable_static()
            self.guards.enter_context(base.program_guard(base.Program(), base.Program()))
            self.guards.enter_context(base.scope_guard(base.core.Scope()))
            self.guards.enter_context(base.unique_name.guard())
            self.session = Session(_import(path), families, seed, config["trace"], self.known)
        except BaseException as error:
            channel.send("import_failed", **describe_error(error))
            return False
        return True

    def describe(self) -> dict[str, Any]:
        return self.session.describe()

    def run(self, orders: list[dict[str, Any]]) -> None:
        self.session.run(orders)

    def unload(self) -> None:
        del self.session
        self.guards.close()


def _enter(config: dict[str, Any]) -> Path:
    tree.roots[:] = config["roots"]
    root = Path(tree.roots[0])
    path: Path = root / config["file"]
    sys.path[:0] = map(str, (path.parent, root / "test", root / "test/legacy_test", root / "tools"))
    sys.argv[:] = [str(path)]
    sys.dont_write_bytecode = True  # most of the tree is shared with other jobs
    return path


@functools.lru_cache(maxsize=None)
def install_common() -> None:
    """The hooks that are the same for every file, and so are never undone."""
    switches.install()
    assertions.install()
    witness.install()


def _install(families: list[Family], config: dict[str, Any]) -> None:
    def on_import(module: ModuleType) -> None:
        for family in families:
            family.on_import(module)

    install_common()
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


def _classes(module: ModuleType) -> dict[type, str]:
    """Generated classes often share a __name__, so the module's name for each one wins."""
    names: dict[type, str] = {}
    for name, value in vars(module).items():
        is_case = inspect.isclass(value) and issubclass(value, unittest.TestCase)
        if is_case and (value not in names or name == value.__name__):
            names[value] = name
    return names


class _Loader(unittest.TestLoader):
    def __init__(self, classes: dict[type, str], methods: dict[str, Sequence[str]]) -> None:
        super().__init__()
        self._classes, self._methods = classes, methods

    def getTestCaseNames(self, cls: Any) -> Sequence[str]:
        if cls not in self._classes:
            return super().getTestCaseNames(cls)
        if self._classes[cls] not in self._methods:
            self._methods[self._classes[cls]] = super().getTestCaseNames(cls)
        return self._methods[self._classes[cls]]


class Session:
    def __init__(
        self,
        module: ModuleType,
        families: list[Family],
        seed: int,
        trace: bool,
        known: Known,
    ) -> None:
        self.families, self.seed, self.trace = families, seed, trace
        source = Path(str(module.__file__)).read_bytes()
        self.bf16, self.seeds_itself = bool(MENTIONS_BF16.search(source)), b"seed(" in source
        # The import may have set seeds of its own, and upstream would keep those.
        self.python_random, self.numpy_random = random.getstate(), np.random.get_state()
        self.tests: dict[Name, Test] = {}
        self.order: list[dict[str, str | None]] = []  # as upstream runs them
        self.classes, self.places = _classes(module), known.places
        loader = _Loader(self.classes, known.methods)
        self.instances = list(_flatten(loader.loadTestsFromModule(module)))
        if loader.errors:
            raise ImportError(loader.errors[0])
        if not self.places:
            self._collect(repeats=hasattr(module, "load_tests"))

    def _collect(self, repeats: bool) -> None:
        for place, instance in enumerate(self.instances):
            test = self._add(instance, repeats)
            self.places.setdefault((test.class_name, test.case), place)
            variant, mode = test.family.place_of(instance)
            self.order.append(
                {"class_name": test.class_name, "case": test.case, "variant": variant, "mode": mode}
            )
        self._add_ungenerated()

    def _add_ungenerated(self) -> None:
        for cls, family in itertools.product(self.classes, self.families):
            for instance in family.ungenerated(cls):
                self._add(instance, repeats=False)

    def _claim(self, instance: unittest.TestCase) -> Test:
        class_name = self.classes.get(type(instance), type(instance).__name__)
        return next(filter(None, (family.claim(class_name, instance) for family in self.families)))

    def _add(self, instance: unittest.TestCase, repeats: bool) -> Test:
        test = self._claim(instance)
        if repeats and test.case == instance._testMethodName:
            # load_tests can add one method many times, with other arguments.
            names = itertools.chain([test.case], (f"{test.case}[{n}]" for n in itertools.count(2)))
            test.case = next(name for name in names if (test.class_name, name) not in self.tests)
        return self.tests.setdefault((test.class_name, test.case), test)

    def _find(self, name: Name) -> Test:
        if name not in self.tests and name in self.places:
            test = self._claim(self.instances[self.places[name]])
            if test.class_name == name[0] and test.case in (name[1], name[1].rpartition("[")[0]):
                self.tests[name] = test
        elif name not in self.tests:
            self._add_ungenerated()
        return self.tests[name]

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
            test = self._find((order.pop("class_name"), order.pop("case")))
            step = Step(test, **order)
            if index and not (self.seeds_itself or test.family.seeds_itself):
                self._rewind()
            channel.send("end", attempt=self._attempt(step, verdict))
            if not verdict.alone:  # or SOT's many collections would each walk all that is left
                gc.collect()
                gc.freeze()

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
