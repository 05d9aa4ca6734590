"""The smallest programs that show a mode at work. Softmax, because prim decomposes it."""

import os
import unittest
from typing import Any

import numpy as np
import paddle

os.environ.setdefault("MIN_GRAPH_SIZE", "0")  # or SOT would run so small a function eagerly

X = np.array([[0.0, 1.0], [2.0, 2.0]], "float32")
EXPECTED = np.exp(X) / np.exp(X).sum(axis=1, keepdims=True)


def softmax(x: Any) -> Any:
    return paddle.nn.functional.softmax(x)


class SelfCheck(unittest.TestCase):
    def test_static(self) -> None:
        eager = softmax(paddle.to_tensor(X))
        np.testing.assert_allclose(eager.numpy(), EXPECTED, rtol=1e-5)
        paddle.enable_static()
        program = paddle.static.Program()
        with paddle.static.program_guard(program, paddle.static.Program()):
            out = softmax(paddle.static.data("x", X.shape, "float32"))
            executor = paddle.static.Executor()
            (result,) = executor.run(program, feed={"x": X}, fetch_list=[out])
        if paddle.device.cuda.device_count():  # a fork must really compute on the card
            self.assertIn("gpu", str(executor.place))
            self.assertTrue(eager.place.is_gpu_place())
        np.testing.assert_allclose(result, EXPECTED, rtol=1e-5)

    def test_ast(self) -> None:
        result = paddle.jit.to_static(softmax, full_graph=True)(paddle.to_tensor(X))
        np.testing.assert_allclose(result.numpy(), EXPECTED, rtol=1e-5)

    def test_sot(self) -> None:
        result = paddle.jit.to_static(softmax, full_graph=False)(paddle.to_tensor(X))
        np.testing.assert_allclose(result.numpy(), EXPECTED, rtol=1e-5)
