import os
import unittest

import numpy as np
import paddle
from op_test import OpTest


class Softmax(OpTest):
    op_type, prim_op_type, attrs = "softmax", "comp", {"axis": -1}
    python_api = staticmethod(paddle.nn.functional.softmax)
    wants_pir = True

    def reference(self, x):
        return np.exp(x) / np.exp(x).sum(axis=-1, keepdims=True)

    def setUp(self):
        x = np.random.rand(2, 3)
        self.inputs, self.outputs = {"X": x}, {"Out": self.reference(x)}


class Plain(Softmax):
    def test_forced(self):
        self.check_output()

    def test_gradient(self):
        self.check_grad(["X"], "Out", max_relative_error=1e-4, check_pir=True)

    def test_enabled_by_attribute(self):
        self.check_output(check_pir=self.wants_pir)

    def test_one_call_of_two(self):
        self.check_output(check_pir=True)
        self.python_api = None
        self.check_output()

    @unittest.skip("no card")
    def test_skipped(self):
        self.check_output(check_pir=True)


class Faulty(Softmax):
    def test_wrong_in_legacy(self):
        self.attrs = {"axis": 0}
        self.check_output(check_pir=True, check_prim_pir=True)

    def test_wrong_in_pir(self):
        self.python_api = lambda x: paddle.nn.functional.softmax(x, axis=0)
        self.check_output(check_pir=True)

    def test_crashes_in_legacy(self):
        run = self._run

        def fragile(*args):
            if not paddle.get_flags("FLAGS_enable_pir_in_executor")["FLAGS_enable_pir_in_executor"]:
                os.abort()
            return run(*args)

        self._run = fragile
        self.check_output(check_pir=True)


class Primitive(Softmax):
    prim_op_type = "prim"

    def test_primitive(self):
        self.check_output()

    def test_expects_a_failure(self):
        self.outputs["Out"] += 1
        with self.assertRaises(AssertionError):
            self.check_output()
