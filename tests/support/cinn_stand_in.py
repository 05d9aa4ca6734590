"""Makes a CPU wheel of Paddle 3.3 answer as a GPU build with CINN. It compiles nothing.

Paddle's own Python still chooses the backend, decomposes, and calls the CINN pass. That pass only
labels the first operator of each chain that CINN would fuse, and code outside Paddle reads the
label as a kernel. So this tests every decision around CINN, and nothing of CINN itself.

`interpreter` makes a Python that imports this file as it starts.
"""

import os
import subprocess
import sys
from importlib.machinery import PathFinder
from pathlib import Path

LABEL = "stand_in_kernel"
NOT_FUSED = {"data", "fetch", "matmul", "conv2d", "full_int_array", "if", "while"}


def interpreter(python, folder):
    """A virtual environment in `folder`, over the packages of `python`."""
    subprocess.run([python, "-m", "venv", "--without-pip", folder], check=True)
    own_python = Path(folder, "bin/python")
    ask = ["-c", "import sysconfig; print(sysconfig.get_path('purelib'), end='')"]
    theirs, ours = (subprocess.check_output([p, *ask], text=True) for p in (python, own_python))
    Path(ours, "cinn_stand_in.py").write_text(Path(__file__).read_text())
    Path(ours, "cinn.pth").write_text(f"{theirs}\nimport cinn_stand_in; cinn_stand_in.install()\n")
    return str(own_python)


def install():
    sys.meta_path.insert(0, AfterPaddle)


class AfterPaddle:
    @staticmethod
    def find_spec(name, path=None, target=None):
        spec = PathFinder.find_spec(name, path) if name == "paddle" else None
        if spec:
            execute = spec.loader.exec_module

            def execute_and_disguise(paddle):
                execute(paddle)
                for disguise in (as_gpu_build, with_cinn_flags, with_cinn_pass):
                    disguise(paddle)

            spec.loader.exec_module = execute_and_disguise
        return spec


def caller():
    return sys._getframe(2).f_globals.get("__name__", "")


def as_gpu_build(paddle):
    """Only the probe is told of a card, since a test would go on to use it."""
    get_device = paddle.get_device
    paddle.get_device = lambda: "gpu:0" if caller().endswith(".describe") else get_device()
    paddle.device.cuda.get_device_name = lambda: "Stand-in"
    paddle.version.cuda = lambda: "12.0"
    for module in (paddle, paddle.device, paddle.base.framework):
        module.is_compiled_with_cinn = lambda: True
    paddle.jit.dy2static.utils.cinn_is_available = lambda: paddle.framework.use_pir_api()


def with_cinn_flags(paddle):
    """FLAGS_prim_all too, which the CPU wheel lacks and Paddle's CINN tests set."""
    framework, core = paddle.base.framework, paddle.base.core
    real = framework._global_flags()
    names = (
        "FLAGS_use_cinn",
        "FLAGS_cinn_debug",
        "FLAGS_enable_cinn_compile_cache",
        "FLAGS_prim_all",
    )
    added = {name: os.environ.get(name, "").lower() in ("1", "true") for name in names}
    added |= {name: os.environ.get(name, "") for name in ["FLAGS_deny_cinn_ops"]}

    class Flags:
        def is_public(self, name):
            return name in added or real.is_public(name)

        def __contains__(self, name):
            return name in added or name in real

        def __getitem__(self, name):
            return added[name] if name in added else real[name]

        def __setitem__(self, name, value):
            (added if name in added else real)[name] = value
            if name == "FLAGS_prim_all":
                core._set_prim_all_enabled(bool(value))

        def __getattr__(self, name):
            return getattr(real, name)

    framework._global_flags_ = Flags()


def with_cinn_pass(paddle):
    pir = paddle.base.libpaddle.pir
    real_name = pir.Operation.name

    def name(op):
        is_kernel = op.has_attr(LABEL) and caller().partition(".")[0] != "paddle"
        return "cinn_runtime.jit_kernel" if is_kernel else real_name(op)

    def label_kernels(block):
        in_chain = False
        for op in block.ops:
            dialect, _, operator = real_name(op).partition(".")
            fuses = dialect == "pd_op" and operator not in NOT_FUSED
            if fuses and not in_chain:
                op.set_bool_attr(LABEL, True)
            in_chain = fuses or (in_chain and operator == "full_int_array")
            for inner in op.blocks():
                label_kernels(inner)

    def apply_cinn_pass(program):
        label_kernels(program.global_block())

    pir.Operation.name = name
    pir.apply_cinn_pass = paddle.base.executor.apply_cinn_pass = apply_cinn_pass
    for only_with_cinn in ("bind_symbolic_constraints", "reduce_as_sum_pass"):
        setattr(pir, only_with_cinn, lambda *args: None)
