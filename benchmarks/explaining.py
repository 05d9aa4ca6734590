"""Time `pirboard explain` on a small program and on large ones.

python -m benchmarks.explaining [--python P] [--repo Paddle]

With Paddle's repository and a 2.6.2 interpreter, it times test_dict.py too.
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
from tests.support.trees import sample

DEEP = """
def deep(x):
    for _ in range({blocks}):
        x = x + F.softmax(F.gelu(F.relu(x)))
    return x

class Deep(unittest.TestCase):
    def test_it(self):
        assert statically(deep).any()
"""
OPERATORS_IN_BLOCK = 4
SIZES = (20, 200, 2000)
CASE_TIMEOUT = 300
TEST_DICT = "test/dygraph_to_static/test_dict.py::TestNetWithDict::test_ast_to_func"


def measure(folder: Path, python: str, paddle: str | None) -> list[Figure]:
    checkout, pirboard = Checkout(folder / "checkout"), Pirboard(folder)
    for size in SIZES:
        source = sample("diffs") + DEEP.format(blocks=size // OPERATORS_IN_BLOCK)
        checkout.commit({f"test/test_{size}.py": source})

    def seconds(test: str, *where: object) -> float:
        start = time.monotonic()
        options = ["--python", python, "--mode=prim", "--json=out.json"]
        pirboard("explain", *options, *where, test).check_returncode()
        found = json.loads((folder / "out.json").read_text())["explanations"][0]
        assert found["main_operator"], found["note"]
        return time.monotonic() - start

    pirboard("mode")  # which makes the database
    times = {n: seconds(f"test/test_{n}.py::Deep", "--repo", checkout.folder) for n in SIZES}
    figures = [
        Figure(f"seconds for {n:,} operators", time, most=CASE_TIMEOUT) for n, time in times.items()
    ]
    if paddle:
        where = ["--repo", Path(paddle).absolute(), "--rev=f7cb3e3b48"]
        figures.append(
            Figure("seconds for test_dict, at first", seconds(TEST_DICT, *where), most=10)
        )
        figures.append(Figure("seconds for test_dict, again", seconds(TEST_DICT, *where), most=10))
    return figures


def main() -> None:
    parser = ArgumentParser(description=__doc__)
    parser.add_argument("--python", default=sys.executable)
    parser.add_argument("--repo")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        report(measure(Path(folder), options.python, options.repo))


if __name__ == "__main__":
    main()
