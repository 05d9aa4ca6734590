"""Guards that behave alike on Paddle 2.6, where the old IR is the default, and on Paddle 3."""

from contextlib import contextmanager, nullcontext

import paddle


@contextmanager
def graph_mode(static):
    was_static = not paddle.in_dynamic_mode()
    paddle.enable_static() if static else paddle.disable_static()
    try:
        yield
    finally:
        paddle.enable_static() if was_static else paddle.disable_static()


@contextmanager
def old_ir(static=True):
    with getattr(paddle.pir_utils, "OldIrGuard", nullcontext)(), graph_mode(static):
        yield


@contextmanager
def new_ir(static=True):
    with paddle.pir_utils.IrGuard(), graph_mode(static):
        yield


@contextmanager
def flag(name, value):
    before = paddle.get_flags(name)
    paddle.set_flags({name: value})
    try:
        yield
    finally:
        paddle.set_flags(before)


@contextmanager
def fresh_program():
    program = paddle.static.Program()
    with paddle.static.program_guard(program, paddle.static.Program()):
        yield program
