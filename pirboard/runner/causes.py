"""A short text that like failures share."""

import re

from pirboard.runner.records import FAILING, Attempt

MAX_LENGTH = 200
# Paddle buries the point under a stack: "(InvalidArgument) ..." or to_static's inner error.
POINT = re.compile(r"^\s*(?:\w+(?:Error|Exception): )?(\([A-Z]\w+\) .*)|^ +[\w.]+Error: (.*)", re.M)
PARTICULARS = (
    (re.compile(r" \(at \S+:\d+\)"), ""),
    (re.compile(r"0x[0-9a-f]+"), "0x…"),
    (re.compile(r"(?<![\w.])/(?:[\w.+-]+/)+"), ""),
    (re.compile(r"(?<![\w.])-?\d+\.?\d*(?:e[-+]?\d+)?(?!\w)|(?<=_)\d+\b"), "N"),
    (re.compile(r"\s+"), " "),
)
NATIVE_FRAME = re.compile(r"^\d+\s+(?!google::|std::)([\w:]+::[\w~]+)", re.M)
OUT_OF_GPU_MEMORY = re.compile(
    r"Out of memory error on GPU|CUDA error\(2\)|CUDA_ERROR_OUT_OF_MEMORY|cudaErrorMemoryAllocation"
    r"|CU(BLAS|DNN|SOLVER|SPARSE)_STATUS_ALLOC_FAILED"
)


def is_out_of_gpu_memory(attempt: Attempt) -> bool:
    output = attempt.traceback + attempt.log
    return attempt.outcome in FAILING and OUT_OF_GPU_MEMORY.search(output) is not None


def of_error(exception: str, message: str) -> str:
    points = POINT.findall(message)
    text = "".join(points[-1]) if points else _opening(message)
    for pattern, replacement in PARTICULARS:
        text = pattern.sub(replacement, text[: MAX_LENGTH * 5])
    return f"{exception}: {text.strip()}".removesuffix(": ")[:MAX_LENGTH]


def _opening(message: str) -> str:
    """The first line, and the second if the first only leads up to it."""
    first, second, *_ = [*filter(str.strip, message.splitlines()), "", ""]
    return f"{first} {second}" if first.rstrip().endswith(":") else first


def of_crash(ending: str, log: str) -> str:
    """`ending` is a signal or an exit status. Paddle prints the innermost native frame last."""
    frames = NATIVE_FRAME.findall(log.rpartition("C++ Traceback")[2])
    return f"{ending} in {frames[-1]}"[:MAX_LENGTH] if frames and "C++ Traceback" in log else ending
