import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from pirboard.runner.probe import diffs

VALUES = st.floats(-1e6, 1e6) | st.sampled_from([0, np.nan, np.inf, -np.inf])
TOLERANCES = st.sampled_from([0, 1e-7, 1e-2, 1, 1e3])


@settings(derandomize=True, deadline=None, max_examples=400, database=None)
@given(st.data(), TOLERANCES, TOLERANCES, st.booleans())
def test_above_one_is_exactly_where_numpy_fails(data, atol, rtol, equal_nan):
    shapes = data.draw(arrays.mutually_broadcastable_shapes(num_shapes=2, max_dims=2))
    a, b = (data.draw(arrays.arrays("float64", s, elements=VALUES)) for s in shapes.input_shapes)
    used = diffs.measure(a, b, atol, rtol, equal_nan)["tolerance_used"]
    assume(not abs(used - 1) < 1e-9)
    assert (used <= 1) == np.allclose(a, b, rtol, atol, equal_nan)


def test_the_worst_element_is_found_past_the_first_chunk():
    actual = np.ones(diffs.CHUNK * 3, "float32")
    actual[-1] = 1.5
    figures = diffs.measure(actual, np.ones(1), 0, 1, False)
    assert figures == {"max_abs_diff": 0.5, "max_rel_diff": 0.5, "tolerance_used": 0.5}


def test_unsigned_and_boolean_operands_do_not_wrap():
    assert diffs.measure(np.uint8([1]), np.uint8([3]), 0, 0, False)["max_abs_diff"] == 2
    assert diffs.measure(np.array([True]), np.array([False]), 0, 0, False)["max_abs_diff"] == 1
