"""What Paddle's OpTest has gained or renamed since 2024."""

from tests.support.trees import run

HARNESS = """
import unittest

class OpTest(unittest.TestCase):
    def is_bfloat16_op(self):
        return True

    def check_output(self, check_pir=False, check_symbol_infer=True):
        print(check_symbol_infer)

    def check_grad(self, max_relative_error=0.01, check_dygraph=True, check_pir=False):
        print(max_relative_error)
"""
SOURCE = """
from op_test import OpTest

class Plain(OpTest):
    def test_output(self):
        self.check_output(check_pir=True)

    def test_grad(self):
        self.check_grad(check_pir=True)

class OneDnn(OpTest):
    def is_onednn_op(self):
        return True

    def test_onednn_grad(self):
        self.check_grad(check_pir=True)
"""


def test_pir_leaves_out_the_symbol_check_and_keeps_onednns_tolerance(tmp_path, paddle):
    results = run(
        tmp_path, paddle, SOURCE, ["pir"], others={"test/legacy_test/op_test.py": HARNESS}
    )
    assert {result.case: result.log.strip() for result in results.values()} == {
        "test_output": "False",
        "test_grad": "0.03",
        "test_onednn_grad": "0.01",
    }
