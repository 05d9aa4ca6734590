import os
import random
import sys
import threading
import unittest
from pathlib import Path

import helper
import numpy as np
import paddle

SHARED = []
EPSILON = "FLAGS_eager_delete_tensor_gb"


def state():
    layer = paddle.nn.Linear(2, 2)
    return [
        (SHARED, helper.SHARED, os.environ.get("LEAKED"), Path("left.txt").exists()),
        (paddle.in_dynamic_mode(), paddle.is_grad_enabled(), paddle.get_default_dtype()),
        (paddle.get_flags(EPSILON), paddle.base.core._is_fwd_prim_enabled()),
        (paddle.ones.__name__, np.linalg.norm.__name__, hasattr(paddle.nn.Layer, "leaked")),
        (layer.weight.name, layer.weight.tolist(), random.random(), np.random.rand()),
        (paddle.jit.dy2static.program_translator.ProgramTranslator().enable_to_static,),
        (len(paddle.static.default_main_program().global_block().ops), sys.getrecursionlimit()),
        (paddle.static.global_scope().find_var("leaked") is None, threading.active_count()),
    ]


def leak():
    SHARED.append(1)
    helper.SHARED.append(1)
    os.environ["LEAKED"] = "1"
    Path("left.txt").touch()
    sys.setrecursionlimit(2000)
    paddle.set_default_dtype("float64")
    paddle.set_flags({EPSILON: 3.0})
    paddle.set_grad_enabled(False)
    paddle.base.core._set_prim_all_enabled(True)
    paddle.jit.enable_to_static(False)
    paddle.enable_static()
    paddle.static.global_scope().var("leaked")
    paddle.ones([2])
    paddle.ones = np.linalg.norm = paddle.nn.Layer.leaked = leak


class Leaks(unittest.TestCase):
    def setUp(self):
        print(Path.home(), os.getpid())
        print(state())

    def test_1_leaks(self):
        leak()

    def test_2_leaks_a_thread(self):
        threading.Thread(target=threading.Event().wait, daemon=True).start()

    def test_3_comes_after(self):
        pass
