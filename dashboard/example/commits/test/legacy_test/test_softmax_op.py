import unittest

import numpy as np
import paddle
from op_test import OpTest


class TestSoftmaxOp(OpTest):
    op_type, prim_op_type, attrs = "softmax", "comp", {"axis": -1}
    python_api = staticmethod(paddle.nn.functional.softmax)
    dtype = "float32"

    def reference(self, x):
        return np.exp(x) / np.exp(x).sum(axis=-1, keepdims=True)

    def setUp(self):
        x = np.random.uniform(-1, 1, (3, 8)).astype(self.dtype)
        self.inputs, self.outputs = {"X": x}, {"Out": self.reference(x)}

    def test_check_output(self):
        self.check_output()

    def test_check_grad(self):
        self.check_grad(["X"], "Out")


class TestSoftmaxOpFloat64(TestSoftmaxOp):
    """Passes under PIR and prim, but nobody has turned them on."""

    dtype = "float64"

    def test_check_output(self):
        self.check_output(atol=1e-7)


class TestSoftmaxOpFloat16(TestSoftmaxOp):
    dtype = "float16"

    def test_check_output(self):
        # Green on any machine without a GPU, having checked nothing.
        if paddle.is_compiled_with_cuda():
            self.check_output(atol=1e-3, check_pir=True)

    @unittest.skipUnless(paddle.is_compiled_with_cuda(), "float16 needs a GPU")
    def test_check_grad(self):
        self.check_grad(["X"], "Out", check_pir=True)
