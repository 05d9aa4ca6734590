"""A small Dy2StTestBase: each test method becomes one case for each of its modes."""

import functools
import itertools
import os
import unittest
from contextlib import ExitStack
from enum import Flag, auto
from unittest import mock

import paddle
from ir_guards import flag, new_ir, old_ir
from paddle.jit.api import sot_mode_guard


class ToStaticMode(Flag):
    AST = auto()
    SOT = auto()


class IrMode(Flag):
    LEGACY_IR = auto()
    PT = auto()
    PIR = auto()


class BackendMode(Flag):
    PHI = auto()
    CINN = auto()


VALID_MODES = [
    (ToStaticMode.AST, IrMode.LEGACY_IR, BackendMode.PHI),
    (ToStaticMode.AST, IrMode.PT, BackendMode.PHI),
    (ToStaticMode.AST, IrMode.PIR, BackendMode.PHI),
    (ToStaticMode.SOT, IrMode.PIR, BackendMode.PHI),
]
if paddle.is_compiled_with_cinn():
    VALID_MODES.append((ToStaticMode.AST, IrMode.PIR, BackendMode.CINN))
    VALID_MODES.append((ToStaticMode.SOT, IrMode.PIR, BackendMode.CINN))


def in_modes(method, front_end, ir, backend):
    @functools.wraps(method)
    def case(self):
        cinn = {"ENABLE_CINN_IN_DY2ST": str(backend is BackendMode.CINN)}
        with ExitStack() as stack:
            stack.enter_context(sot_mode_guard(front_end is ToStaticMode.SOT))
            stack.enter_context((new_ir if ir is IrMode.PIR else old_ir)(static=False))
            stack.enter_context(flag("FLAGS_enable_pir_with_pt_in_dy2st", ir is IrMode.PT))
            stack.enter_context(mock.patch.dict(os.environ, cinn))
            method(self)

    return case


class Dy2StTestMeta(type):
    def __new__(cls, name, bases, attrs):
        methods = {key: attrs.pop(key) for key in list(attrs) if key.startswith("test")}
        for key, method in methods.items():
            chosen = itertools.product(
                getattr(method, "to_static_mode", ToStaticMode.AST | ToStaticMode.SOT),
                getattr(method, "ir_mode", IrMode.LEGACY_IR | IrMode.PT),
                getattr(method, "backend_mode", BackendMode.PHI | BackendMode.CINN),
            )
            for modes in filter(VALID_MODES.__contains__, chosen):
                suffix = "_".join(mode.name.lower() for mode in modes)
                attrs[f"{key}__{suffix}"] = in_modes(method, *modes)
        return super().__new__(cls, name, bases, attrs)


class Dy2StTestBase(unittest.TestCase, metaclass=Dy2StTestMeta):
    pass


def set_ir_mode(mode):
    def decorate(method):
        method.ir_mode = mode
        return method

    return decorate
