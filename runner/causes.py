"""A short text that like failures share: exception, message, operator and top frame."""

import re
from pathlib import PurePosixPath
from typing import NamedTuple

from runner.probe.tree import is_harness
from runner.records import FAILING, Attempt

MAX_MESSAGE = 200
# Paddle buries the point under a stack: "(InvalidArgument) ..." or to_static's inner error.
POINT = re.compile(r"^\s*(?:\w+(?:Error|Exception): )?(\([A-Z]\w+\) .*)|^ +[\w.]+Error: (.*)", re.M)
PARTICULARS = (
    (re.compile(r" \(at \S+:\d+\)| \(#define PYBIND11.*"), ""),
    (re.compile(r"0x[0-9a-f]+"), "0x…"),
    (re.compile(r"'Test\w+' object"), "the test"),
    (re.compile(r"(?<![\w.])/(?:[\w.+-]+/)+"), ""),
    (re.compile(r"(?<![\w.])-?\d+\.?\d*(?:e[-+]?\d+)?(?!\w)|(?<=_)\d+\b"), "N"),
    (re.compile(r"\s+"), " "),
)
# Such a message means the same wherever a test meets it. Any other could be about anything.
SPECIFIC = re.compile(
    r"^(?!Assertion)\w+: .*(\bpaddle\b|^Import|No module named"
    r"|'(?!NoneType')[A-Z]\w+' object has no attribute)"
)
# How a cause ends when it says where it was raised.
PLACE = re.compile(
    r" \((?:operator [\w.]+|(?:operator [\w.]+, )?(?:in [^\s/]+|at [^\s/]+\.py:\d+))\)$"
)
OPERATOR = re.compile(r"\[operator < ([\w.]+) > error\]|\bpd_op\.(?!tensor)(\w+)")
NATIVE_FILE = re.compile(r"\(at \S*?([\w.]+):\d+\)")
FRAME = re.compile(r'^\s*File "([^"<]+)", line (\d+),? in (\S+)', re.M)
FRAMES = re.compile(r"^Traceback \(most recent call last\):\n(?:[ \t].*\n)*", re.M)
CONVERTED = "to_static_tmp"  # the code that to_static generates, under a new name each time
NATIVE_FRAME = re.compile(r"^\d+\s+(?!google::|std::)([\w:]+::[\w~]+)", re.M)
OUT_OF_GPU_MEMORY = re.compile(
    r"Out of memory error on GPU|CUDA error\(2\)|CUDA_ERROR_OUT_OF_MEMORY|cudaErrorMemoryAllocation"
    r"|CU(BLAS|DNN|SOLVER|SPARSE)_STATUS_ALLOC_FAILED"
)


class Frame(NamedTuple):
    file: str  # relative, if it is in the tree
    line: str
    function: str

    @property
    def is_paddles(self) -> bool:
        return self.file.startswith("/") and "/paddle/" in self.file.rpartition("-packages")[2]

    @property
    def is_tests(self) -> bool:
        return not self.file.startswith("/") and not is_harness(self.file)

    def __str__(self) -> str:
        name = PurePosixPath(self.file).name
        return f"at {name}:{self.line}" if self.is_tests else f"in {name}:{self.function}"


def is_out_of_gpu_memory(attempt: Attempt) -> bool:
    output = attempt.traceback + attempt.log
    return attempt.outcome in FAILING and OUT_OF_GPU_MEMORY.search(output) is not None


def of_error(
    exception: str, message: str, traceback: str = "", file: str = "", operator: str = ""
) -> str:
    """`file` is the test's own, and `operator` the one that it says it tests."""
    text = f"{exception}: {_point(message)}".removesuffix(": ")
    named = ["".join(groups) for groups in OPERATOR.findall(message)]
    where = _where(text, message, _frames(traceback), file, operator)
    if named and named[-1] not in text:
        where = f"operator {named[-1]}, {where}".removesuffix(", ")
    return f"{text} ({where})" if where else text


def point_of(message: str) -> str:
    points = POINT.findall(message)
    return "".join(points[-1]) if points else _opening(message)


def _point(message: str) -> str:
    return without_particulars(point_of(message)[: MAX_MESSAGE * 5])[:MAX_MESSAGE]


def without_particulars(text: str) -> str:
    for pattern, replacement in PARTICULARS:
        text = pattern.sub(replacement, text)
    return text.strip()


def _opening(message: str) -> str:
    """The first line, and the second if the first only leads up to it."""
    first, second, *_ = [*filter(str.strip, message.splitlines()), "", ""]
    return f"{first} {second}" if first.rstrip().endswith(":") else first


def _frames(text: str) -> list[Frame]:
    """Those of Paddle and of the tree. What numpy or unittest did next explains nothing."""
    frames = (Frame(*groups) for groups in FRAME.findall(text))
    return [f for f in frames if (f.is_paddles or f.file[0] != "/") and CONVERTED not in f.file]


def _where(text: str, message: str, frames: list[Frame], file: str, operator: str) -> str:
    if native := NATIVE_FILE.findall(message):
        return f"in {native[-1]}"
    if not frames:
        return ""
    if frames[-1].is_paddles:
        return str(frames[-1])
    if operator and not frames[-1].is_tests:
        return f"operator {operator}, {frames[-1]}"
    return "" if SPECIFIC.match(text) else str(_in_test(frames, file))


def _in_test(frames: list[Frame], file: str) -> Frame:
    """A helper that many files share would lump their failures together."""
    own = [frame for frame in frames if frame.file == file]
    return (own or [frame for frame in frames if frame.is_tests] or frames)[-1]


def _frames_of_crash(log: str) -> list[Frame]:
    stack = log.rpartition("Current thread")[2].partition("\n\n")[0]
    return _frames(stack)[::-1] if "Current thread" in log else []


def failing_frame(traceback: str, log: str, file: str) -> Frame | None:
    """The last line of the test's code that a failure went through. A crash has only its log."""
    log = re.sub(rf'File "/[^"\n]*/{re.escape(file)}"', lambda _: f'File "{file}"', log)
    frames = _frames(traceback) if traceback else _frames_of_crash(log)
    return _in_test(frames, file) if any(frame.is_tests for frame in frames) else None


def of_crash(ending: str, log: str, test: str = "", file: str = "") -> str:
    """`ending` is a signal, an exit status or a timeout. Paddle prints the top frame last."""
    native = NATIVE_FRAME.findall(log.rpartition("C++ Traceback")[2])
    if native and "C++ Traceback" in log:
        return f"{ending} in {native[-1][:MAX_MESSAGE]}"
    frames = _frames_of_crash(log)
    # Where a hang is caught is a matter of chance, but it is under the same line of the test.
    if frames and frames[-1].is_paddles and ending != "timeout":
        return f"{ending} ({frames[-1]})"
    where = _in_test(frames, file) if any(frame.is_tests for frame in frames) else ""
    return f"{ending} ({where or f'in {test}'})" if where or test else ending
