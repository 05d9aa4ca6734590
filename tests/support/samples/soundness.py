"""Each name ends in the proof and the value check that it must get in `pir`."""

import contextlib
import multiprocessing
import os
import subprocess
import sys
import threading
import unittest
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import paddle
from ir_guards import fresh_program

X = np.array([1.0, 4.0])


def roots(x=X, function=paddle.sqrt):
    paddle.enable_static()
    with fresh_program() as program:
        out = function(paddle.static.data("x", x.shape, "float64"))
        return paddle.static.Executor().run(program, {"x": x}, [out])[0]


def out_of_range():
    return roots(function=lambda x: paddle.index_select(x, paddle.full([1], 9, "int64")))


def squared(x):
    return x * x


def check(got):
    np.testing.assert_allclose(got, [1, 2])


class Sound(unittest.TestCase):
    def test_plain__proven__checked(self):
        check(roots())

    def test_by_hand__proven__checked(self):
        if not np.allclose(roots(), [1, 2]):
            raise ValueError("off")

    def test_handler_raises__proven__checked(self):
        try:
            check(roots())
        except AssertionError as error:
            raise RuntimeError("in roots") from error

    def test_future__proven__checked(self):
        ThreadPoolExecutor().submit(check, roots()).result()

    def test_gradient__proven__checked(self):
        x = paddle.to_tensor(X, stop_gradient=False)
        function = paddle.jit.to_static(squared, full_graph=True)
        function(x).sum().backward()
        np.testing.assert_allclose(x.grad.numpy(), 2 * X)

    def test_retried_program__proven__checked(self):
        with contextlib.suppress(ValueError):
            out_of_range()
        check(roots())

    def test_forked_child__proven__checked(self):
        child = multiprocessing.get_context("fork").Process(target=lambda: check(roots()))
        child.start(), child.join()
        self.assertEqual(child.exitcode, 0)

    def test_python_child__proven__checked(self):
        code = "from test_sample import *; check(roots())"
        self.assertEqual(subprocess.call([sys.executable, "-c", code]), 0)

    def test_shape__proven__not_compared(self):
        self.assertEqual(roots().shape, (2,))
        np.testing.assert_allclose(np.sqrt(X), [1, 2.0000001])

    def test_copy__proven__both_sides(self):
        got = roots()
        np.testing.assert_allclose(got, got.copy())

    def test_loose__proven__wide_tolerance(self):
        np.testing.assert_allclose(roots(), [1, 2], atol=50)

    def test_error__proven__no_values(self):
        self.assertRaises(ValueError, out_of_range)

    def test_error_read__proven__no_values(self):
        try:
            out_of_range()
        except ValueError as error:
            assert "InvalidArgument" in str(error)


class Idle(unittest.TestCase):
    def test_helper_caught__unchecked__no_check(self):
        got = roots()
        try:
            check(got)
        except Exception:
            print("never mind")

    def test_suppressed__unchecked__no_check(self):
        with contextlib.suppress(AssertionError):
            assert roots()[0] == 1

    def test_thread__unchecked__no_check(self):
        thread = threading.Thread(target=check, args=[roots()])
        thread.start(), thread.join()

    def test_predicate_of_a_view__unchecked__no_check(self):
        got = roots()
        self.assertTrue(np.allclose(got[:], got))

    def test_same_shape__unchecked__no_check(self):
        got = roots()
        self.assertEqual(got.shape, got.shape)

    def test_constant__unchecked__no_check(self):
        roots()
        self.assertTrue(True)

    def test_generator__unchecked__no_check(self):
        self.assertTrue(x == 7 for x in roots())

    def test_message__unchecked__no_check(self):
        self.assertTrue(roots().shape, (3,))

    def test_nothing__unchecked__no_check(self):
        assert (roots()[:0] == 7).all()

    def test_fallback_after_another__unchecked__no_check(self):
        roots()
        try:
            got = out_of_range()
        except ValueError:
            got = np.sqrt(X)
        check(got)

    def test_fallback_checked_in_handler__unexercised__no_program(self):
        try:
            out_of_range()
        except ValueError:
            check(np.sqrt(X))


class Others(unittest.TestCase):
    def test_unseen_child(self):
        self.assertEqual(os.system("true"), 0)

    def test_idle_child(self):
        self.assertEqual(subprocess.call([sys.executable, "-c", "pass"]), 0)

    def test_every_part_skips(self):
        self.assertEqual(roots().shape, (2,))
        for part in "ab":
            with self.subTest(part):
                self.skipTest("later")

    def test_fails_on_a_shape(self):
        np.testing.assert_allclose(roots(), [1, 2.5], atol=1)
        self.assertLess(len(roots()), 2)

    def test_fails_after_a_caught_miss(self):
        with contextlib.suppress(AssertionError):
            np.testing.assert_allclose(roots(), [9, 9])
        assert np.allclose(roots(), [1, 2.25])

    def test_output_missing(self):
        np.testing.assert_equal({"a": roots()}, {"a": np.sqrt(X), "b": X})
