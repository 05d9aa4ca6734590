"""A real repository in the manner of Paddle's, and what `pirboard history` makes of it."""

from textwrap import dedent, indent

from dashboard.catalog.sources import open_repository
from dashboard.commands.output.history_json import document
from dashboard.history import reading

FILE = "test/unit/test_a.py"
FLAGS = "paddle/common/flags.cc"
OP_TEST = """
import unittest
class OpTest(unittest.TestCase):
    def check_output(self, atol=1e-5, rtol=1e-5, inplace_atol=None, check_prim=False,
                     check_pir=False, check_prim_pir=False, only_check_prim=False): ...
    def check_grad(self, inputs, output, max_relative_error=0.005, check_pir=False): ...
"""
BASICS = {
    FLAGS: 'PHI_DEFINE_EXPORTED_bool(enable_pir_api, false, "");',
    "test/legacy_test/op_test.py": OP_TEST,
}


def source(text):
    return "import unittest\nimport numpy as np\nfrom op_test import OpTest\n\n\n" + dedent(text)


def method(body, base="unittest.TestCase", above=""):
    """A file with the one test TestA.test_x."""
    lines = indent(dedent(body).strip(), " " * 8)
    return source(f"class TestA({base}):\n    {above}\n    def test_x(self):\n{lines}\n")


class Story:
    def __init__(self, checkout):
        self.checkout, self.git = checkout, checkout.git
        self.first = checkout.commit(BASICS, "Start")

    def commit(self, files=None, subject="Change"):
        return self.checkout.commit(files, subject)

    def read(self, rev="main", since="", repo=None, **options):
        self.repository = open_repository(str(repo or self.checkout.folder), rev)
        self.history, first = reading.read(self.repository, rev, since, **options)
        return document(self.history, first)

    def modes(self, **options):
        """By `Class.case`, such as `legacy pir?`."""
        return {
            f"{test['class']}.{test['case']}": " ".join(
                test["modes"] + [f"{mode}?" for mode in test["unknown"]]
            )
            for test in self.read(**options)["tests"]
        }

    def switches(self, sha):
        changes = (row for row in self.read()["mode_changes"] if row["commit"] == sha)
        return {(row["case"], row["mode"], row["enabled"], row["cause"]) for row in changes}
