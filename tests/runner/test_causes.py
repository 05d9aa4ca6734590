import pytest

from pirboard.runner import causes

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
            "E: (NotFound) no kernel",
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
