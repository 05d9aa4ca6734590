"""What this interpreter is: its platform and its build."""

from __future__ import annotations

import os
import platform
import resource
import sys
from typing import Any

RSS_UNIT = 1 if sys.platform == "darwin" else 1024


def environment() -> dict[str, Any]:
    import paddle  # noqa: I001 (first, so that it is the one named when both are missing)
    import numpy

    # A GPU build with no card runs on the CPU, and is recorded as that.
    device = paddle.get_device().partition(":")[0]
    cuda = paddle.version.cuda() if device == "gpu" else None
    cinn = bool(cuda) and paddle.is_compiled_with_cinn()
    name = f"{paddle.device.cuda.get_device_name()}, CUDA {cuda}" if cuda else device
    return {
        "platform": {
            "name": f"{name}, CINN" if cinn else name,
            "device": device,
            "cuda": cuda,
            "cinn": cinn,
        },
        "build": {
            "paddle": paddle.__version__,
            "commit": paddle.version.commit,
            "numpy": numpy.__version__,
            "python": platform.python_version(),
        },
        "default_mode": "pir" if paddle.framework.use_pir_api() else "legacy",
        "built_with_cinn": paddle.is_compiled_with_cinn(),
        "built_with_cuda": paddle.is_compiled_with_cuda(),
        "packages": os.path.dirname(os.path.dirname(paddle.__file__)),
        "memory": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss * RSS_UNIT,
        "pir_utils": paddle.pir_utils.__file__,
    }
