"""A made-up suite of Paddle's size, and runs of it. Only benchmarks use it."""

import random
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

import runner

FOLDERS = ["legacy_test"] * 12 + ["dygraph_to_static", "ir/pir", "ir/inference", "mkldnn", "prim"]
HARNESS = """\
import unittest
class OpTest(unittest.TestCase):
    def check_output(self, atol=1e-5, check_pir=False): ...
"""
FAILING = 0.1  # of all cells
CHANGING = 0.002  # from one run to the next
CAUSES = 500


@dataclass(frozen=True)
class File:
    path: str
    tests: int

    def source(self) -> str:
        call = "    def test_{}(self):\n        self.check_output(check_pir={})\n"
        methods = (call.format(n, n % 2 == 0) for n in range(self.tests))
        return "from op_test import OpTest\n\nclass TestOp(OpTest):\n" + "".join(methods)

    def collection(self) -> runner.Collection:
        shared = {"class": "TestOp", "family": "op_test", "variants": [""]}
        origin = runner.Origin(owner="TestOp", classes=["TestOp"])
        tests = [
            runner.CollectedTest(case=f"test_{n}", origin=origin, enabled=enabled(n), **shared)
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
                yield self.result(number, mode, luck, diff)

    def operators(self, number: int) -> dict[str, bool | None]:
        """Its own operator, the common ones, and some that depend on the kind of test."""
        more = random.Random(f"{self.path} {number % 3}").sample(range(300), 8)
        names = [Path(self.path).stem[5:-3], "full", "scale", *(f"op{n}" for n in more)]
        return {name: name.endswith("0") for name in names}

    def result(self, number: int, mode: str, luck: float, diff: float) -> runner.Result:
        fields = {"file": self.path, "class": "TestOp", "case": f"test_{number}", "variant": ""}
        fields |= {"operator": Path(self.path).stem[5:-3], "precision": "float64", "mode": mode}
        fields |= {"enabled": mode in enabled(number), "observed": [mode], "seconds": 0.1}
        fields["operators"] = self.operators(number)
        if luck < FAILING:
            cause = f"ValueError: number {int(CAUSES * (luck / FAILING) ** 3)} is not supported"
            return runner.Result(**fields, outcome="error", cause=cause, traceback="x" * 2000)
        figures = {"max_abs_diff": diff, "max_rel_diff": diff, "tolerance_used": diff / 1e-6}
        check = {"file": self.path, "line": 2 * number + 5, "function": "f", "site": "f: out"}
        check |= {"source": "self.check_output()", "check": "forward", "dtype": "float64"}
        check |= {"shapes": [[10]], "atol": 1e-6, "rtol": 0, "passed": True, "count": 1, "scale": 1}
        across = runner.Across(mode="legacy", values=1, max_abs_diff=diff if luck > 0.97 else 0)
        fields |= {"outcome": "pass", "proof": "proven", "assertions": 1, "across": across}
        fields |= {"tested_precision": "float64", "comparisons": [check | figures]}
        return runner.Result(**fields, **figures)


def enabled(number: int) -> list[str]:
    return ["legacy"] if number % 2 else ["legacy", "pir"]


def files(tests: int) -> list[File]:
    """As in Paddle, most files have a few tests, and some have hundreds."""
    chance, found = random.Random(0), []
    while tests:
        size = min(tests, 400, int(chance.lognormvariate(1.9, 1.1)) + 1)
        found.append(File(f"test/{chance.choice(FOLDERS)}/test_op{len(found)}_op.py", size))
        tests -= size
    return found


def write_repository(folder: Path, suite: list[File]) -> None:
    sources = {file.path: file.source() for file in suite} | {"test/op_test.py": HARNESS}
    for path, text in sources.items():
        (folder / path).parent.mkdir(parents=True, exist_ok=True)
        (folder / path).write_text(text)
    git(folder, "init")
    git(folder, "add", ".")
    commit(folder, 0)


def commit(folder: Path, number: int) -> None:
    git(folder, "commit", "--allow-empty", "-m", f"[Series] A change (#{number + 1})")


def git(folder: Path, *words: str) -> None:
    identity = ["-c", "user.name=benchmark", "-c", "user.email=benchmark@example.invalid"]
    subprocess.run(["git", "-C", folder, *identity, *words], check=True, capture_output=True)
