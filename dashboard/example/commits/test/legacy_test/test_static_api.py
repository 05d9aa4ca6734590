import unittest

import numpy as np
import paddle
from ir_guards import fresh_program, old_ir
from paddle.pir_utils import test_with_old_ir_only, test_with_pir_api

X = np.linspace(0.1, 2, 6, dtype="float32").reshape(2, 3)


def run(function):
    paddle.enable_static()
    with fresh_program() as program:
        x = paddle.static.data("x", X.shape, "float32")
        x.stop_gradient = False
        return paddle.static.Executor().run(program, {"x": X}, [function(x)])[0]


class TestStaticApi(unittest.TestCase):
    @test_with_pir_api
    def test_mean(self):
        np.testing.assert_allclose(run(paddle.mean), X.mean(), rtol=1e-6)

    @test_with_pir_api
    def test_silu_runs(self):
        run(paddle.nn.functional.silu)

    @test_with_old_ir_only
    def test_square(self):
        np.testing.assert_allclose(run(paddle.square), X * X, rtol=1e-6)

    @test_with_old_ir_only
    def test_gradient_by_name(self):
        def gradient(x):
            paddle.static.append_backward(paddle.mean(paddle.scale(x, 3.0)))
            return x.grad_name  # only the old IR has it

        np.testing.assert_allclose(run(gradient), np.full_like(X, 3 / X.size), rtol=1e-6)

    @test_with_pir_api
    def test_reciprocal_to_the_last_bit(self):
        # float32 cannot equal a float64 reference.
        self.assertTrue((run(paddle.reciprocal) == 1 / X.astype("float64")).all())

    def test_neg_back_on_the_old_ir(self):
        with old_ir():
            np.testing.assert_allclose(run(paddle.neg), -X)


class TestEagerApi(unittest.TestCase):
    def test_abs(self):
        np.testing.assert_array_equal(paddle.abs(paddle.to_tensor(-X)).numpy(), X)
