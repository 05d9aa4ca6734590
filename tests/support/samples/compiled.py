"""The ways in which a test asks for CINN or prim, or leaves that to Paddle."""

import os
import unittest

import numpy as np
import paddle
from paddle.base import core

X = np.array([[0.0, 1.0], [2.0, 2.0]], "float32")
SOFTMAX = np.exp(X) / np.exp(X).sum(axis=1, keepdims=True)


def softmax(x):
    return paddle.nn.functional.softmax(x)


def converted(use_cinn):
    strategy = paddle.static.BuildStrategy()
    strategy.build_cinn_pass = use_cinn
    return paddle.jit.to_static(softmax, build_strategy=strategy, full_graph=True)


def check(function):
    np.testing.assert_allclose(function(paddle.to_tensor(X)).numpy(), SOFTMAX, rtol=1e-5)


def operators(function):
    program = function.program_cache.last()[1][1].program.forward_program
    return [op.name() for op in program.global_block().ops]


def run_static():
    paddle.enable_static()
    with paddle.static.program_guard(paddle.static.Program(), paddle.static.Program()):
        out = softmax(paddle.static.data("x", X.shape))
        np.testing.assert_allclose(
            paddle.static.Executor().run(None, {"x": X}, [out])[0], SOFTMAX, 1e-5
        )


class Optional(unittest.TestCase):
    def setUp(self):
        self.with_cinn = True
        self.customise()

    def customise(self):
        self.with_cinn = False

    def test_option_off(self):
        check(converted(self.with_cinn))


class Requests(unittest.TestCase):
    def test_by_strategy(self):
        reference = converted(False)
        check(reference)
        self.assertIn("pd_op.softmax", operators(reference))
        check(converted(True))

    def test_by_name(self):
        check(paddle.jit.to_static(softmax, backend="CINN", full_graph=True))

    def test_by_flag(self):
        os.environ.update(FLAGS_use_cinn="1")
        if paddle.is_compiled_with_cinn():
            paddle.set_flags({"FLAGS_use_cinn": True})
        run_static()

    def test_counts_kernels(self):
        check(function := paddle.jit.to_static(softmax, full_graph=True))
        self.assertEqual(sum("jit_kernel" in name for name in operators(function)), 1)

    def test_fails_before_it_asks(self):
        self.fail()
        check(converted(use_cinn=True))

    def test_bare(self):
        check(paddle.jit.to_static(softmax, full_graph=True))

    def test_declines(self):
        check(paddle.jit.to_static(softmax, backend=None, full_graph=True))

    def test_turns_prim_on(self):
        self.check_prim(use_prim=False)
        self.check_prim(use_prim=True)

    def check_prim(self, use_prim):
        if use_prim:
            core._set_prim_all_enabled(True)
        check(function := paddle.jit.to_static(softmax, backend=None, full_graph=True))
        self.assertEqual("pd_op.softmax" in operators(function), not use_prim)

    def test_static(self):
        run_static()


class Decorated(paddle.nn.Layer):
    @paddle.jit.to_static(full_graph=True)
    def forward(self, x):
        return softmax(x)


class OnlyARunCanTell(unittest.TestCase):
    def test_decorated_layer(self):
        check(Decorated())

    def test_never_called(self):
        paddle.jit.to_static(softmax, backend="CINN")
        run_static()

    def test_with_and_without(self):
        check(paddle.jit.to_static(softmax, backend=None, full_graph=True))
        check(paddle.jit.to_static(softmax, full_graph=True))
