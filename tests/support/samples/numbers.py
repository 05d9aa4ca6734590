import unittest
import warnings

import numpy as np
import paddle

NAN = float("nan")


def doubled(x):
    return x * 2


class InAMode(unittest.TestCase):
    def setUp(self):
        """A pass has figures only if a program of its mode gave numbers."""
        paddle.jit.to_static(doubled, full_graph=True)(paddle.ones([1]))


class Numbers(InAMode):
    def test_default_tolerance(self):
        np.testing.assert_allclose([1.0], [1 + 5e-8])

    def test_positional_tolerance(self):
        np.testing.assert_allclose([2e11 + 6e5], [2e11], 1e-7)

    def test_helper_lifts_tolerance(self):
        def close(a, b, atol):
            np.testing.assert_allclose(a, b, rtol=0, atol=max(atol, 1e-2))

        close([2.0], [2.005], 1e-5)

    def test_allclose(self):
        self.assertTrue(np.allclose([1.0], [1.25], rtol=0, atol=0.5))

    def test_paddle_allclose(self):
        assert paddle.allclose(paddle.ones([1]), paddle.ones([1]) * 1.25, rtol=0.0, atol=0.5)

    def test_tensor_method(self):
        assert paddle.ones([1]).allclose(paddle.ones([1]) * 1.25, rtol=0.0, atol=0.5)

    def test_joined(self):
        assert len([1]) == 1 and sum([1.0]) == 1.25

    def test_narrow_type(self):
        self.assertTrue((np.float32([0.1, 0.1]) == 0.1).all())

    def test_warnings_are_left_alone(self):
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("default")
            for _ in range(3):
                warnings.warn("once", stacklevel=1)
                np.testing.assert_allclose(1.0, 1.0)
        self.assertEqual(len(caught), 1)

    def test_only_shapes(self):
        np.testing.assert_equal(np.ones(2).shape, (2,))

    def test_almost_equal(self):
        np.testing.assert_almost_equal(np.array([1.0]), np.array([1.0075]), decimal=2)

    def test_places(self):
        self.assertAlmostEqual(1.0, 1.0025, places=2)

    def test_all(self):
        same = (np.array([1.0, 2.0]) == np.array([1.0, 2.25])).all()
        self.assertTrue(same)

    def test_all_on_tensors(self):
        assert (paddle.ones([2]) == paddle.ones([2]) * 1.5).all()

    def test_complex(self):
        np.testing.assert_allclose([1 + 3j], [1 + 2j], rtol=0, atol=2)

    def test_nan_then_clean(self):
        for actual in (NAN, 2.0):
            with self.subTest(actual):
                np.testing.assert_allclose([1, actual], [1, 2.0])

    def test_nan_on_both_sides(self):
        np.testing.assert_allclose([1, NAN], [1, NAN])

    def test_empty(self):
        np.testing.assert_allclose(np.zeros((0, 3)), np.zeros((0, 3)))

    def test_broadcast(self):
        np.testing.assert_allclose(np.full((2, 2), 1.5), 1.0, rtol=1)

    def test_wrong_shape(self):
        np.testing.assert_allclose(np.ones((2, 2)), np.ones((2, 1)))

    def test_bf16_bits(self):
        np.testing.assert_array_equal(np.uint16([0x3F80]), np.uint16([0x3F81]))

    def test_large_integers(self):
        np.testing.assert_array_equal([2**62], [2**62 + 1])

    def test_nested(self):
        np.testing.assert_equal(
            {"a": [np.ones(1), np.ones(2)]}, {"a": [np.ones(1), np.ones(2) * 3]}
        )

    def test_expected_to_differ(self):
        self.assertFalse(np.allclose([1.0], [9.0]))
        np.testing.assert_allclose([1.0], [1.25], rtol=0, atol=0.5)

    def test_loop(self):
        for step in (1, 4, 2) * 500:
            np.testing.assert_allclose([step / 8], [0.0], atol=1)

    def test_many_sites(self):
        for line in range(300):
            check = "\n" * line + f"np.testing.assert_allclose([{line}.0], [0.0], atol=299)"
            exec(compile(check, __file__, "exec"))

    def test_operands_are_left_alone(self):
        paddle.enable_static()
        program = paddle.static.Program()
        with paddle.static.program_guard(program):
            x = paddle.static.data("x", [2])
            before = len(program.global_block().ops)
            self.assertEqual([x, 1.0], [x, 1.0])
            np.testing.assert_equal(["text", None], ["text", None])
        self.assertEqual(len(program.global_block().ops), before)

    def test_operands_are_evaluated_once(self):
        values = iter([np.ones(2), np.ones(2)])
        assert (next(values) == next(values)).all()
