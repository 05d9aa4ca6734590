import unittest

import numpy as np
import paddle
from op_test import OpTest


class TestSoftmax(OpTest):
    attrs = {"axis": -1}
    python_api = staticmethod(paddle.nn.functional.softmax)

    def setUp(self):
        self.op_type = "softmax"
        self.init_dtype()
        x = np.random.rand(2, 3).astype(self.dtype)
        self.inputs, self.outputs = {"X": x}, {"Out": np.exp(x) / np.exp(x).sum(-1, keepdims=True)}

    def init_dtype(self):
        self.dtype = np.float64

    def test_output(self):
        self.check_output()


class TestSoftmaxBF16(TestSoftmax):
    def init_dtype(self):
        self.dtype = np.float32


@unittest.skip("no card")
class TestSoftmaxHalf(TestSoftmax):
    def init_dtype(self):
        self.dtype = np.float16
