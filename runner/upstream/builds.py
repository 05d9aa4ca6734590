"""The kinds of build that upstream's CI tests, as the CMake variables that tell them apart."""

import re
from typing import NamedTuple

from runner.records import Platform

ALWAYS = dict.fromkeys(("WITH_TESTING", "WITH_PYTHON"), "ON")
LINUX = "UNIX LINUX WITH_MKL WITH_MKLML WITH_MKLDNN WITH_ONEDNN WITH_AVX WITH_DISTRIBUTE WITH_GLOO"
CUDA = {
    "WITH_GPU": "ON",
    "WITH_NCCL": "ON",
    "CUDA_VERSION": "12.0",
    "CMAKE_CUDA_COMPILER_VERSION": "12.0",
    "CUDNN_VERSION": "8900",
    "NCCL_VERSION": "21800",
    "CUDA_ARCH_NAME": "Volta",
}
# The variables in which builds differ. With all of them unknown, one reading covers every build.
VARYING = re.compile(
    r"(PADDLE_)?WITH_\w+|\w+_(FOUND|VERSION|ARCH_NAME|FLAG)|ON_INFER|UNIX|LINUX|WIN32|APPLE"
)


class BuildKind(NamedTuple):
    gpu: bool
    cinn: bool

    @classmethod
    def of(cls, platform: Platform) -> "BuildKind":
        """A GPU build that found no card can run only what a CPU build can."""
        gpu = platform.device != "cpu"
        return cls(gpu, gpu and platform.cinn)

    @property
    def variables(self) -> dict[str, str]:
        switches = dict.fromkeys([*LINUX.split(), *["WITH_CINN"] * self.cinn], "ON")
        return ALWAYS | switches | {"PY_VERSION": "3.10"} | (CUDA if self.gpu else {})


CPU, GPU = BuildKind(gpu=False, cinn=False), BuildKind(gpu=True, cinn=True)
BUILDS = {"cpu": CPU, "gpu": GPU}  # those that history reads
