"""Whether a build of Paddle has a flag. Paddle ignores a variable that it does not know.

`get_flags` cannot tell, since many flags are read straight from the environment, in Python or C++.
"""

import mmap
import re
from collections.abc import Iterable
from pathlib import Path

# These are read by the libraries under Paddle, whose files we do not know.
FOREIGN = (
    *("CUDA_", "CUDNN_", "CUBLAS_", "NVIDIA_", "NCCL_", "GLOG_", "PYTHON"),
    *("OMP_", "KMP_", "MKL_", "OPENBLAS_", "DNNL_", "ONEDNN_"),
)
READS_VARIABLE = rb"""(getenv|environ(\.get)?|EnvironmentVariable)[(\[]\s*["']%s["']"""


def lacking(package: Path, names: Iterable[str]) -> list[str]:
    """The names that none of the package's libraries holds, and none of its Python reads."""
    libraries = sorted(_files(package, "*.so*", "*.dylib"), key=lambda file: file.stat().st_size)
    return [
        name
        for name in names
        if not name.startswith(FOREIGN)
        and not any(_holds(library, name.encode()) for library in libraries)
        and not any(_reads(source, name.encode()) for source in _files(package, "*.py"))
    ]


def _files(package: Path, *patterns: str) -> list[Path]:
    found = (file for pattern in patterns for file in package.rglob(pattern))
    return [file for file in found if file.is_file() and file.stat().st_size]


def _holds(library: Path, name: bytes) -> bool:
    """As a whole string, or as the end of a C++ symbol, where its length comes before it."""
    with library.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        forms = [b"\0%s\0" % name, b"%d%s" % (len(name), name)]
        return any(data.find(form) >= 0 for form in (forms if b"_" in name else forms[:1]))


def _reads(source: Path, name: bytes) -> bool:
    text = source.read_bytes()
    return name in text and bool(re.search(READS_VARIABLE % re.escape(name), text))
