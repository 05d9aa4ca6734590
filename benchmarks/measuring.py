"""Time what measuring adds to a test, and how a file's cost grows with its cases.

python -m benchmarks.measuring [--python P]
"""

import json
import sys
import tempfile
import time
from argparse import ArgumentParser
from pathlib import Path

from benchmarks.figures import Figure, report
from tests.support.checkout import Checkout
from tests.support.processes import Pirboard

CHECKS = """
import resource, time, unittest
import numpy as np

def timed(work):
    start = time.process_time()
    work()
    return time.process_time() - start

class Checks(unittest.TestCase):
    def test_scalars(self):
        def loop():
            for n in range(100_000):
                self.assertAlmostEqual(n / 7, n * (1 / 7))
        print(timed(loop))

    def test_integers(self):
        a, b = np.ones(10**8, "int8"), np.ones(10**8, "int8")
        bare = timed(lambda: np.array_equal.__wrapped__(a, b))
        before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
        print(timed(lambda: np.array_equal(a, b)) / bare)
        print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) / 1024)
"""
MANY = """
import unittest
for n in range({} // 10):
    methods = {{f"test_{{m}}": lambda self: self.assertEqual(1.0, 1.0) for m in range(10)}}
    globals()[f"Test{{n}}"] = type(f"Test{{n}}", (unittest.TestCase,), methods)
"""
SIZES = (10, 1000, 10_000)


def measure(folder: Path, python: str) -> list[Figure]:
    checkout, pirboard = Checkout(folder / "checkout"), Pirboard(folder)
    files = {f"test/test_{size}.py": MANY.format(size) for size in SIZES}
    checkout.commit(files | {"test/test_checks.py": CHECKS})
    options = ["--repo", checkout.folder, "--python", python, "--mode=pir", "--jobs=1"]

    def seconds(file: str) -> float:
        start = time.monotonic()
        pirboard("run", *options, "--json=out.json", file).check_returncode()
        return time.monotonic() - start

    seconds("test/test_checks.py")
    results = json.loads((folder / "out.json").read_text())["results"]
    ratio, megabytes, scalars = (float(word) for r in results for word in r["log"].split())
    start, small, large = map(seconds, files)
    small, large = (small - start) / (SIZES[1] - SIZES[0]), (large - start) / (SIZES[2] - SIZES[0])
    print(f"{1000 * small:.1f} ms for each of 1,000 cases, {1000 * large:.1f} for each of 10,000")
    return [
        Figure("seconds for 100,000 scalar asserts", scalars, 0, 0.5),
        Figure("times the bare check, for 100M integers", ratio, 0, 3),
        Figure("MB more than the bare check", megabytes, 0, 50),
        Figure("times the cost of a case, at 10,000 against 1,000", large / small, 0, 1.3),
    ]


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable)
    with tempfile.TemporaryDirectory() as folder:
        report(measure(Path(folder), parser.parse_args().python))


if __name__ == "__main__":
    main()
