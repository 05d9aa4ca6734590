"""A made-up suite of Paddle's size, and runs of it."""

import random
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import runner
from runner.causes import of_error

FOLDERS = ["legacy_test"] * 12 + ["dygraph_to_static", "ir/pir", "ir/inference", "mkldnn", "prim"]
FAILING = 0.1  # of all cells
CHANGING = 0.002  # from one run to the next
CAUSES = 500
FRAME = '  File "{}", line 5, in test_0\n    self.check_output()\n'
TOO_FAR = "AssertionError: Not equal to tolerance rtol=N, atol=N (in op_test.py:check_output)"
BREAKING = 7  # so many files get a cause of their own in each later run


@dataclass(frozen=True)
class File:
    path: str
    tests: int
    number: int

    @property
    def stem(self) -> str:
        return Path(self.path).stem

    @property
    def is_turned_off(self) -> bool:
        return self.number % 20 == 19

    def enabled(self, test: int) -> list[str]:
        return [] if self.is_turned_off else ["legacy"] if test % 2 else ["legacy", "pir"]

    def source(self, is_migrated: bool = True, atol: float = 1e-6) -> str:
        call = "    def test_{}(self):\n        self.check_output(atol={}, check_pir={})\n"
        methods = (call.format(n, atol, is_migrated and n % 2 == 0) for n in range(self.tests))
        return "from op_test import OpTest\n\nclass TestOp(OpTest):\n" + "".join(methods)

    def collection(self) -> runner.Collection:
        shared = {"class": "TestOp", "family": "op_test", "variants": [""]}
        origin = runner.Origin(owner="TestOp", classes=["TestOp"])
        tests = [
            runner.CollectedTest(case=f"test_{n}", origin=origin, enabled=self.enabled(n), **shared)
            for n in range(self.tests)
        ]
        return runner.Collection(file=self.path, status="ok", tests=tests)

    def results(self, run: int) -> Iterator[runner.Result]:
        fixed, varying = random.Random(self.path), random.Random(f"{self.path} {run}")
        for number in range(self.tests):
            for mode in runner.MODES:
                luck, diff = fixed.random(), 10 ** fixed.uniform(-12, -6)
                if varying.random() < CHANGING:
                    luck, diff = varying.random(), 10 ** varying.uniform(-12, -6)
                if self.number < BREAKING and (number, mode) == (0, "pir"):
                    luck = FAILING * (self.number + 1) / (BREAKING + 1) if run > 1 else 0.5
                yield self.result(number, mode, luck, diff)

    def operators(self, number: int) -> dict[str, bool | None]:
        """Its own operator, the common ones, and some that depend on the kind of test."""
        more = random.Random(f"{self.path} {number % 3}").sample(range(300), 8)
        names = [self.stem[5:-3], "full", "scale", *(f"op{n}" for n in more)]
        return {name: name.endswith("0") for name in names}

    def result(self, number: int, mode: str, luck: float, diff: float) -> runner.Result:
        fields = {"file": self.path, "class": "TestOp", "case": f"test_{number}", "variant": ""}
        fields |= {"operator": self.stem[5:-3], "precision": "float64", "mode": mode}
        fields |= {"enabled": mode in self.enabled(number), "observed": [mode], "seconds": 0.1}
        fields["operators"] = self.operators(number)
        if luck < FAILING:
            message = error_message(int(CAUSES * (luck / FAILING) ** 3))
            fields["traceback"] = f"{FRAME.format(self.path) * 20}ValueError: {message}"
            return runner.Result(**fields, outcome="error", cause=of_error("ValueError", message))
        figures = {"max_abs_diff": diff, "max_rel_diff": diff, "tolerance_used": diff / 1e-6}
        check = {"file": self.path, "line": 2 * number + 5, "function": "f", "site": "f: out"}
        check |= {"source": "self.check_output()", "check": "forward", "dtype": "float64"}
        check |= {"shapes": [[10]], "atol": 1e-6, "rtol": 0, "passed": True, "count": 1, "scale": 1}
        across = runner.Across(mode="legacy", values=1, max_abs_diff=diff if luck > 0.97 else 0)
        fields |= {"outcome": "pass", "proof": "proven", "assertions": 1, "across": across}
        fields |= {"tested_precision": "float64", "comparisons": [check | figures]}
        fields["value_check"] = "not_compared" if luck > 0.9 else "checked"
        if luck < FAILING + 0.002:
            fields |= {"flaky": True, "cause": "AssertionError: False is not true"}
        elif luck < FAILING + 0.005:
            figures = dict.fromkeys(figures, 2e-6) | {"tolerance_used": 2}
            fields |= {"outcome": "fail", "proof": None, "value_check": "", "cause": TOO_FAR}
            fields["comparisons"] = [check | figures | {"passed": False}]
            fields["passing_tolerance"] = runner.Tolerance(atol=1e-5, rtol=None)
        return runner.Result(**fields, **figures)


def error_message(kind: int) -> str:
    return f"(InvalidArgument) Input kind{kind} of rank 3 is not supported. (at /src/unary.cc:70)"


def files(tests: int) -> list[File]:
    """As in Paddle, most files have a few tests, and some have hundreds."""
    chance, found = random.Random(0), []
    while tests:
        size = min(tests, 400, int(chance.lognormvariate(1.9, 1.1)) + 1)
        path = f"test/{chance.choice(FOLDERS)}/test_op{len(found)}_op.py"
        found.append(File(path, size, len(found)))
        tests -= size
    return found
