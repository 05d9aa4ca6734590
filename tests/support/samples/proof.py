import os
import unittest

import numpy as np
import paddle
from ir_guards import fresh_program, new_ir, old_ir

X = np.array([[0.0, 1.0]], "float32")
SOFTMAX = np.exp(X) / np.exp(X).sum()


def static(function):
    paddle.enable_static()
    with fresh_program() as program:
        out = function(paddle.static.data("x", X.shape, "float32"))
        return paddle.static.Executor().run(program, {"x": X}, [out])[0]


def softmax(x):
    return paddle.nn.functional.softmax(x)


def square(x):
    return x * x


def identity(x):
    return x


def guarded(x):
    assert len(x.shape) == 2
    return x * 2 + 1


def checking(x):
    y = x * 2
    if np.allclose(X, X) and paddle.allclose(y, x + x):
        y = y + 1
    return y


class Proof(unittest.TestCase):
    def test_static(self):
        np.testing.assert_allclose(static(softmax), SOFTMAX, rtol=1e-6)

    def test_to_static(self):
        out = paddle.jit.to_static(softmax, full_graph=True)(paddle.to_tensor(X))
        np.testing.assert_allclose(out.numpy(), SOFTMAX, rtol=1e-6)

    def test_bare_assert(self):
        assert static(softmax).shape == (1, 2)

    def test_no_assert(self):
        static(softmax)

    def test_primitive(self):
        np.testing.assert_array_equal(static(square), X * X)

    def test_eager(self):
        self.assertEqual(paddle.ones([2]).shape, [2])

    def test_flag_read_back(self):
        self.assertIn("FLAGS_enable_pir_api", paddle.get_flags("FLAGS_enable_pir_api"))

    def test_empty_program(self):
        paddle.enable_static()
        self.assertFalse(paddle.static.Executor().run(paddle.static.Program()))

    def test_only_moves_data(self):
        self.assertEqual(static(lambda x: x).shape, (1, 2))

    def test_identity(self):
        out = paddle.jit.to_static(identity, full_graph=True)(paddle.to_tensor(X))
        self.assertEqual(out.shape, [1, 2])

    def test_single_fetch(self):
        paddle.enable_static()
        with fresh_program() as program:
            out = softmax(paddle.static.data("x", X.shape))
            self.assertTrue(paddle.static.Executor().run(program, {"x": X}, out))

    def test_sets_the_cinn_flag(self):
        os.environ.update(FLAGS_use_cinn="1")
        self.test_to_static()
        self.test_static()
        self.assertNotIn("FLAGS_use_cinn", os.environ)

    def test_only_builds(self):
        paddle.enable_static()
        with fresh_program():
            self.assertEqual(list(softmax(paddle.static.data("x", [1, 2])).shape), [1, 2])

    def test_builds_here_runs_there(self):
        with new_ir(), fresh_program():
            softmax(paddle.static.data("x", [1, 2]))
        with old_ir():
            if not paddle.framework.use_pir_api():
                self.assertEqual(static(softmax).shape, (1, 2))

    def test_after_a_guard(self):
        with new_ir():
            pass
        self.assertEqual(static(softmax).shape, (1, 2))

    def test_to_static_off(self):
        paddle.jit.enable_to_static(False)
        self.assertEqual(paddle.jit.to_static(softmax)(paddle.to_tensor(X)).shape, [1, 2])

    def test_too_small_for_sot(self):
        out = paddle.jit.to_static(square, full_graph=False)(paddle.to_tensor(X))
        self.assertEqual(out.shape, [1, 2])

    def test_assert_keeps_the_sot_graph_whole(self):
        from paddle.jit.sot.utils.envs import min_graph_size_guard, strict_mode_guard

        with min_graph_size_guard(0), strict_mode_guard(True):
            out = paddle.jit.to_static(guarded, full_graph=False)(paddle.to_tensor(X))
        np.testing.assert_array_equal(out.numpy(), X * 2 + 1)

    def test_checks_inside_to_static(self):
        from paddle.jit.sot.utils.envs import min_graph_size_guard

        with min_graph_size_guard(0):
            out = paddle.jit.to_static(checking, full_graph=False)(paddle.to_tensor(X))
        np.testing.assert_array_equal(out.numpy(), X * 2 + 1)

    def test_backward(self):
        x = paddle.to_tensor(X, stop_gradient=False)
        function = paddle.jit.to_static(square, full_graph=True)  # must outlive the backward
        function(x).sum().backward()
        np.testing.assert_allclose(x.grad.numpy(), 2 * X)

    def test_backward_never_run(self):
        x = paddle.to_tensor(X, stop_gradient=False)
        np.testing.assert_allclose(paddle.jit.to_static(square, full_graph=True)(x).numpy(), X * X)

    def test_asks_for_cinn(self):
        out = paddle.jit.to_static(softmax, backend="CINN", full_graph=True)(paddle.to_tensor(X))
        np.testing.assert_allclose(out.numpy(), SOFTMAX, rtol=1e-6)
