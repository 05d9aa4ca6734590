"""Run in `pir`, and the last class in `legacy` too."""

import ctypes
import os
import unittest
import warnings

import numpy as np
import paddle
from ir_guards import fresh_program, old_ir
from paddle.jit.sot.utils.envs import min_graph_size_guard

X = np.float32([1, 2])


def in_pir():
    return paddle.framework.use_pir_api()


def scaled(x=X, by=2.0):
    paddle.enable_static()
    with fresh_program() as program:
        y = paddle.scale(paddle.static.data("x", x.shape, "float32"), by)
        return paddle.static.Executor().run(program, {"x": x}, [y])[0]


def with_a_floor(actual, desired, atol):
    np.testing.assert_allclose(actual, desired, rtol=0, atol=max(atol, 1e-2))


class Reported(unittest.TestCase):
    def test_only_eager(self):
        paddle.disable_static()
        paddle.jit.enable_to_static(False)
        np.testing.assert_allclose(paddle.jit.to_static(paddle.abs)(paddle.to_tensor(X)), X)

    def test_back_on_the_old_ir(self):
        with old_ir():
            np.testing.assert_allclose(scaled(), 2 * X)

    def test_asserts_nothing(self):
        scaled()

    def test_nan_first(self):
        np.testing.assert_allclose(scaled() * [1, np.nan], 2 * X)
        np.testing.assert_allclose(scaled(), 2 * X)

    def test_nan_last(self):
        np.testing.assert_allclose(scaled(), 2 * X)
        np.testing.assert_allclose(scaled() * [1, np.nan], 2 * X)

    def test_tight(self):
        np.testing.assert_allclose(scaled().astype("float64") + 5e-7, 2.0 * X, rtol=0, atol=1e-8)

    def test_loosened(self):
        np.testing.assert_allclose(scaled().astype("float64") + 5e-7, 2.0 * X, rtol=0, atol=1e-6)

    def test_lifted_by_a_helper(self):
        with_a_floor(scaled() + 5e-3, 2 * X, atol=1e-5)

    def test_large_values(self):
        np.testing.assert_allclose(float(scaled()[0]) * 1e11 * (1 + 3e-6), 2e11, rtol=1e-7)

    def test_small_values(self):
        np.testing.assert_allclose(scaled(by=0.0), [1e-8, 1e-8], atol=1e-5)

    def test_zeros_are_right(self):
        np.testing.assert_allclose(scaled(by=0.0), [0, 0], atol=1e-5)

    def test_bf16_bits(self):
        np.testing.assert_array_equal(np.uint16([0x3F80]), np.uint16([0x3F81]))


class Crashing(unittest.TestCase):
    def test_before(self):
        np.testing.assert_allclose(scaled(), 2 * X)

    def test_crash(self):
        if in_pir():
            print("about to crash")
            ctypes.string_at(0)

    def test_later(self):
        np.testing.assert_allclose(scaled(), 2 * X)


class Leaking(unittest.TestCase):
    def test_a_turns_the_mode_off(self):
        paddle.set_flags({"FLAGS_enable_pir_api": False})
        paddle.base.framework.global_var._use_pir_api_ = False

    def test_b_follows(self):
        np.testing.assert_allclose(scaled(), 2 * X)


class Tolerance(unittest.TestCase):
    def test_a_later_check_needs_more(self):
        self.assertTrue((scaled() + 0.25 == 2 * X).all())
        np.testing.assert_allclose(scaled() + 0.5, 2 * X, rtol=0)

    def test_a_later_assertion_fails_too(self):
        np.testing.assert_allclose(scaled() + 0.25, 2 * X)
        self.assertEqual(X.shape, (3,))

    def test_wrong_integers(self):
        np.testing.assert_array_equal(scaled().astype("int64"), [2, 5])


class Unseen(unittest.TestCase):
    def test_sot_still_traces_a_gradient(self):
        def through_our_hooks(x):
            return paddle.grad([x * x], [x], create_graph=True)[0]

        def directly(x):
            return paddle.base.dygraph.base.grad([x * x], [x], create_graph=True)[0]

        def is_traced(function):
            with warnings.catch_warnings(record=True) as caught:
                warnings.simplefilter("always")
                with min_graph_size_guard(0):
                    paddle.jit.to_static(function, full_graph=False)(x)
            return any("unsupported parameter in jit" in str(each.message) for each in caught)

        paddle.disable_static()
        x = paddle.to_tensor(X, stop_gradient=False)
        self.assertEqual(is_traced(through_our_hooks), is_traced(directly))


class Across(unittest.TestCase):
    def test_same(self):
        self.assertEqual(scaled(np.random.rand(3).astype("float32")).shape, (3,))

    def test_other_values(self):
        self.assertEqual(scaled(by=2.25 if in_pir() else 2.0).shape, (2,))

    def test_other_shape(self):
        self.assertEqual(scaled(X[None] if in_pir() else X).size, 2)

    def test_no_gradient(self):
        scaled()
        paddle.disable_static()
        x, y = paddle.to_tensor(X, stop_gradient=in_pir()), paddle.to_tensor(X, stop_gradient=False)
        (x * y).sum().backward()
        self.assertTrue([gradient for gradient in (x.grad, y.grad) if gradient is not None])

    def test_large(self):
        self.assertTrue(scaled(np.ones(100_000, "float32"), 3.0 if in_pir() else 2.0).all())

    def test_unseeded(self):
        self.assertEqual(scaled(np.frombuffer(os.urandom(16), "uint8").astype("float32")).size, 16)
