"""Exact comparisons with eager mode, which a decomposed operator's rounding fails."""

import os
import unittest

import numpy as np
import paddle
import paddle.nn.functional as F
from paddle.decomposition import decompose

X = np.random.RandomState(0).randn(8, 32).astype("float32")


def statically(function, backward=False):
    paddle.enable_static()
    with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
        x = paddle.static.data("x", X.shape, "float32")
        x.stop_gradient = False
        y = function(x)
        if backward:
            pir = paddle.framework.use_pir_api()
            (y,) = (paddle.autograd.ir_backward.grad if pir else paddle.static.gradients)(
                [y * x], [x]
            )
        runner = paddle.static.Executor()
        runner.run(paddle.static.default_startup_program())
        return runner.run(feed={"x": X}, fetch_list=[y])[0]


def converted(function, backward=False):
    paddle.disable_static()
    x = paddle.to_tensor(X, stop_gradient=False)
    y = paddle.jit.to_static(function, full_graph=True)(x)
    if backward:
        y.backward(paddle.to_tensor(X[::-1].copy()))
    return (x.grad if backward else y).numpy()


def small_then_large(x):
    small = F.gelu(x) * 1e-4
    return small + F.softmax(F.relu(x), axis=0) * 1e3


def gradient_only(x):
    return (x * 3) / (x * x + 1.7)


def planted(x):
    y = F.relu(x)
    z = paddle.scale(y, 2.0 + paddle.framework.use_pir_api())
    return F.softmax(z)


def in_branch(x):
    return paddle.static.nn.cond(x[0, 0] > 0, lambda: F.softmax(x), lambda: x * 2)


class Net(paddle.nn.Layer):
    def __init__(self):
        super().__init__()
        self.linear = paddle.nn.Linear(32, 32)

    def forward(self, x):
        return F.softmax(self.linear(x))


class Diffs(unittest.TestCase):
    def test_static(self):
        assert statically(small_then_large).any()

    def test_to_static(self):
        assert converted(Net()).any()

    def test_static_backward(self):
        assert statically(gradient_only, backward=True).any()

    def test_to_static_backward(self):
        assert converted(gradient_only, backward=True).any()

    def test_decomposes_itself(self):
        def decomposed(x):
            paddle.base.core._set_prim_all_enabled(True)
            outputs, program = [small_then_large(x)], paddle.static.default_main_program()
            return decompose(program, outputs, blacklist={"pd_op.softmax"})[0] * 1

        assert statically(decomposed).any()

    def test_same(self):
        assert statically(lambda x: F.relu(x) * 2).any()

    def test_eager(self):
        assert F.softmax(paddle.to_tensor(X)).numpy().any()

    def test_outside_programs(self):
        extra = paddle.base.core._is_fwd_prim_enabled() and np.random.default_rng().random()
        np.testing.assert_allclose(statically(F.relu) + extra, X, atol=10)

    def test_only_in_cinn(self):
        wrong = 1.0 + (os.environ["ENABLE_CINN_IN_DY2ST"] == "True")

        def scaled(x):
            return F.relu(x) * wrong

        assert converted(scaled).any()

    def test_asserts_decomposition(self):
        def decomposed(x):
            paddle.base.core._set_prim_all_enabled(True)
            outputs, program = [small_then_large(x)], paddle.static.default_main_program()
            outputs = decompose(program, outputs)
            self.assertNotIn('= "pd_op.softmax"', str(program))
            return outputs[0]

        assert statically(decomposed).any()

    def test_broken_rule(self):
        def with_broken_softmax(program, *args, **kwargs):
            had_it = '= "pd_op.softmax"' in str(program)
            outputs = decompose(program, *args, **kwargs)
            assert not had_it or '= "pd_op.softmax"' in str(program), "a broken rule"
            return outputs

        paddle.decomposition.decompose = with_broken_softmax
        statically(small_then_large)

    def test_branch(self):
        assert statically(in_branch).any()

    def test_planted(self):
        assert statically(planted).any()

    def test_planted_to_static(self):
        assert converted(planted).any()
