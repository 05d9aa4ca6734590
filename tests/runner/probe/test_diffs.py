import numpy as np
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from hypothesis.extra import numpy as arrays

from runner.probe import diffs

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
    assert [figures[name] for name in diffs.FIGURES] == [0.5, 0.5, 0.5]


@settings(derandomize=True, deadline=None, max_examples=150, database=None)
@given(st.data(), TOLERANCES, TOLERANCES)
def test_a_needed_tolerance_is_the_smallest_that_passes(data, atol, rtol):
    values = st.integers(-1000, 1000).map(lambda number: number / 7)
    a, b = (data.draw(arrays.arrays("float64", 3, elements=values)) for _ in "ab")
    figures = diffs.measure(a, b, atol, rtol, False)
    for name in ("atol", "rtol"):
        needed, applied = figures[f"needed_{name}"], {"atol": atol, "rtol": rtol}
        if 1e-9 < needed < np.inf:
            assert np.allclose(a, b, **applied | {name: needed * 1.0001})
            assert not np.allclose(a, b, **applied | {name: needed * 0.9999})
        else:
            assert np.allclose(a, b, **applied | {name: 1e9 if needed > 1 else 1e-9}) == (
                needed < 1
            )


def test_unsigned_and_boolean_operands_do_not_wrap():
    assert diffs.measure(np.uint8([1]), np.uint8([3]), 0, 0, False)["max_abs_diff"] == 2
    assert diffs.measure(np.array([True]), np.array([False]), 0, 0, False)["max_abs_diff"] == 1


def test_large_integers_of_two_types_are_not_rounded():
    figures = diffs.measure(np.int64([2**62 + 3]), np.uint64([2**62]), 0, 0, False)
    assert figures["max_abs_diff"] == 3
