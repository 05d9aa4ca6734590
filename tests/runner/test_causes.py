import pytest

from runner import causes

NATIVE = """C++ Traceback (most recent call last):
0   paddle::pybind::Call(PyObject*)
1   pir::Operation::Destroy()
2   google::LogMessage::Flush()
"""


@pytest.mark.parametrize(
    ("message", "cause"),
    [
        ("no var tmp_12 in float32 block 3 at 0x7f00", "E: no var tmp_N in float32 block N at 0x…"),
        ("\nNot equal to rtol=1e-07\n\nMismatched: 3", "E: Not equal to rtol=N"),
        ("cannot open /tmp/job-1/model.json", "E: cannot open model.json"),
        ("Failed here:\nno such op", "E: Failed here: no such op"),
        (
            "In user code:\n  File x\n(NotFound) no kernel (at /src/a.cc:12)",
            "E: (NotFound) no kernel (in a.cc)",
        ),
        ("In transformed code:\n  File x\n\n    TypeError: bad index", "E: bad index"),
        ("", "E"),
    ],
)
def test_a_cause_drops_what_is_particular(message, cause):
    assert causes.of_error("E", message) == cause


def test_a_crash_names_the_frame_that_is_not_logging():
    assert causes.of_crash("SIGABRT", NATIVE) == "SIGABRT in pir::Operation::Destroy"
    assert causes.of_crash("SIGABRT", "1  looks::native") == "SIGABRT"


TEST, OTHER = "test/unit/test_a.py", "test/unit/test_b.py"
HELPER, HARNESS = "test/unit/helper.py", "test/legacy_test/op_test.py"
PADDLE, NUMPY = "/env/site-packages/paddle/tensor/math.py", "/paddle/site-packages/numpy/utils.py"
GRAD_NAME = "AttributeError: 'paddle.base.libpaddle.pir.Value' object has no attribute 'grad_name'"
NONE = "AttributeError: 'NoneType' object has no attribute 'shape'"
FALSE, FAR = "AssertionError: False is not true", "AssertionError: Not equal to tolerance"
KERNEL = "ValueError: (InvalidArgument) bad rank (at /src/unary.cc:7)\n [operator < {} > error]"


def cause(error, *frames, operator=""):
    """Each frame is a file and a line, outermost first."""
    stack = "".join(f'  File "{file}", line {line}, in f{line}\n' for file, line in frames)
    return causes.of_error(*error.split(": ", 1), stack, frames[0][0], operator)


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (cause(GRAD_NAME, (TEST, 1)), cause(GRAD_NAME, (OTHER, 2))),
        (cause(NONE, (TEST, 1), (PADDLE, 9)), cause(NONE, (OTHER, 2), (PADDLE, 9))),
        (cause(FALSE, (TEST, 1), (TEST, 5)), cause(FALSE, (TEST, 2), (TEST, 5))),
        (
            cause(KERNEL.format("sum"), (TEST, 1)),
            cause(KERNEL.format("sum"), (OTHER, 2), (PADDLE, 3)),
        ),
        tuple(cause(FAR, (TEST, n), (HARNESS, 7), (NUMPY, 8), operator="mean") for n in (1, 2)),
    ],
)
def test_like_failures_share_a_cause(one, other):
    assert one == other


@pytest.mark.parametrize(
    ("one", "other"),
    [
        (cause(FALSE, (TEST, 1)), cause(FALSE, (TEST, 2))),
        (cause(NONE, (TEST, 1)), cause(NONE, (OTHER, 1))),
        (cause(NONE, (TEST, 1), (PADDLE, 8)), cause(NONE, (TEST, 1), (PADDLE, 9))),
        tuple(cause(FAR, (file, 1), (HELPER, 5), (NUMPY, 8)) for file in (TEST, OTHER)),
        tuple(cause(FAR, (TEST, 1), (HARNESS, 7), operator=name) for name in ("mean", "sum")),
        tuple(cause(KERNEL.format(name), (TEST, 1)) for name in ("mean", "sum")),
        tuple(causes.of_crash("exit status 1", "", test) for test in ("A::test_a", "A::test_b")),
    ],
)
def test_unrelated_failures_with_one_message_stay_apart(one, other):
    assert one != other


def test_with_no_native_frame_a_crash_or_hang_names_a_python_one():
    log = f"""Current thread 0x1 (most recent call first):
  File "{PADDLE}", line 3 in add
  File "{TEST}", line 12 in test_a
"""
    assert causes.of_crash("SIGSEGV", log, "A::test_a", TEST) == "SIGSEGV (in math.py:add)"
    assert causes.of_crash("timeout", log, "A::test_a", TEST) == "timeout (at test_a.py:12)"
