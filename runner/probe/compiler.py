"""Take programs through the prim and CINN stages in those modes, and keep CINN out elsewhere."""

from __future__ import annotations

import inspect
import os
import sys
import tempfile
from contextlib import ExitStack, contextmanager, suppress
from typing import Any, Callable, Iterator

import paddle
import paddle.decomposition
from paddle.base import executor
from paddle.jit.dy2static import utils as to_static_utils
from paddle.jit.dy2static.program_translator import ProgramTranslator, StaticFunction
from paddle.utils import environments

from . import evidence, programs, stage_requests, switches, tree
from .hooks import Function, environment, wrap
from .stage_requests import CINN, DEFAULT, STRATEGY

USE_CINN = "FLAGS_use_cinn"
CINN_IS_DEFAULT = inspect.signature(paddle.jit.to_static).parameters["backend"].default == "CINN"
REQUEST = "__pirboard_request__"  # on a static function: what its to_static call asked for
DECLINED = "declined"

_cinn = False  # for the whole process, since to_static picks its backend as a file is imported
_forced = False  # a call that names no backend gets CINN
_written: set[str] = set()  # the requests in the running test's source
_on_request: Callable[[str], None] = lambda request: None  # noqa: E731
_flag_was_set = False
_requests_by_code: dict[Any, set[str]] = {}
_static_mode = ""  # "prim" or "cinn" while static programs are being forced through that stage
_decomposed: dict[Any, Any] = {}


def install(cinn: bool, forced: bool) -> None:
    global _cinn, _forced
    _cinn, _forced = cinn, forced
    wrap(paddle.jit.api, "to_static", _to_static)
    paddle.jit.to_static = paddle.jit.api.to_static
    wrap(executor.Executor, "_run_pir_impl", _run_static)
    if cinn:
        with suppress(ValueError):  # each compiled group leaves a folder there, by default in /tmp
            paddle.set_flags({"FLAGS_cinn_kernel_cache_save_path": f"{tempfile.gettempdir()}/"})
    else:
        wrap(executor.Executor, "run", _run_without_cinn)
        wrap(StaticFunction, "__call__", _call_without_cinn)
        wrap(StaticFunction, "_clone", _clone)  # which binds a decorated method to each layer


def begin(forced: bool, written: set[str], on_request: Callable[[str], None]) -> None:
    """Call it before each case."""
    global _forced, _written, _on_request
    _forced, _written, _on_request = forced, written, on_request


def request(what: str) -> None:
    """Note a request of the running test. In the old IR, one is for neither of our modes."""
    if paddle.framework.use_pir_api():
        _on_request(what)


def stages(requests: set[str]) -> set[str]:
    return stage_requests.stages(requests, CINN_IS_DEFAULT, paddle.is_compiled_with_cinn())


def _to_static(original: Function, *args: Any, **kwargs: Any) -> Any:
    evidence.current.asked = True
    call = inspect.signature(original).bind(*args, **kwargs)
    is_tests = tree.relative(sys._getframe(2).f_code.co_filename) is not None
    asked = _request_in(call.arguments) if is_tests else ""
    choose_backend(call.arguments, by_default=CINN_IS_DEFAULT)
    return _marked(original(*call.args, **call.kwargs), asked)


def _request_in(arguments: dict[str, Any]) -> str:
    if _names_cinn(arguments) or getattr(arguments.get("build_strategy"), "build_cinn_pass", False):
        return CINN
    return DECLINED if "backend" in arguments else DEFAULT


def _names_cinn(arguments: dict[str, Any]) -> bool:
    backend = arguments.get("backend")
    return bool(getattr(backend, "name", backend) == "CINN")  # Paddle 3.1 also takes an enum


def _marked(answer: Any, asked: str) -> Any:
    """A request counts only once the function is called, which may be long after the import."""
    if inspect.isfunction(answer):  # to_static was given only options, and this is the decorator
        return lambda function: _marked(answer(function), asked)
    static = answer.forward if isinstance(answer, paddle.nn.Layer) else answer
    if isinstance(static, StaticFunction):
        setattr(static, REQUEST, asked)
    return answer


def _clone(original: Function, function: Any) -> Any:
    return _marked(original(function), getattr(function, REQUEST, ""))


def choose_backend(arguments: dict[str, Any], by_default: bool) -> None:
    """Edit the arguments of to_static or symbolic_translate. `by_default` says if it compiles."""
    if not _cinn:
        _turn_cinn_off(arguments, by_default)
    elif _forced and not {"backend", "build_strategy"} & set(arguments):
        arguments["backend"] = "CINN"
    elif by_default and not _forced and STRATEGY in _written:
        # Written before CINN was the default. Or its reference would be compiled too.
        arguments.setdefault("backend", None)


def _turn_cinn_off(arguments: dict[str, Any], by_default: bool) -> None:
    # Under the old IR a build without CINN reads the request as "decompose", and tests rely on it.
    if not (paddle.is_compiled_with_cinn() or paddle.framework.use_pir_api()):
        return
    _clear_flag()
    if _names_cinn(arguments) or (by_default and "backend" not in arguments):
        arguments["backend"] = None
    if isinstance(arguments.get("build_strategy"), paddle.static.BuildStrategy):
        arguments["build_strategy"].build_cinn_pass = False


def _clear_flag() -> None:
    """Many of upstream's CINN tests set it for themselves."""
    global _flag_was_set
    _flag_was_set |= os.environ.pop(USE_CINN, "").lower() in ("1", "true")
    if paddle.is_compiled_with_cinn():
        _flag_was_set |= switches.flag(USE_CINN)
        paddle.set_flags({USE_CINN: False})


def _run_without_cinn(original: Function, *args: Any, **kwargs: Any) -> Any:
    _turn_cinn_off({}, by_default=False)
    if _flag_was_set:
        request(CINN)
    return original(*args, **kwargs)


def _call_without_cinn(original: Function, function: Any, *args: Any, **kwargs: Any) -> Any:
    asked = getattr(function, REQUEST, "")
    if asked and ProgramTranslator().enable_to_static:
        code = getattr(function.dygraph_function, "__code__", function)
        _requests_by_code.setdefault(code, set()).add(asked)
        compares = CINN_IS_DEFAULT and {DEFAULT, DECLINED} <= _requests_by_code[code]
        request(CINN if compares and STRATEGY not in _written else asked)
    return _run_without_cinn(original, function, *args, **kwargs)


@contextmanager
def allowed_in_to_static() -> Iterator[None]:
    """Paddle caches this variable, and only its own guard is sure to change what it reads."""
    variable = getattr(to_static_utils, "ENV_ENABLE_CINN_IN_DY2ST", None)
    with ExitStack() as stack:
        if variable is not None:
            stack.enter_context(environments.EnvironmentVariableGuard(variable, True))
        yield


@contextmanager
def forcing_static_programs(mode: str) -> Iterator[None]:
    """The Executor decomposes nothing by itself, and compiles only when a flag says so."""
    global _static_mode
    before, _static_mode = _static_mode, mode if mode in switches.PRIM_MODES else ""
    try:
        yield
    finally:
        _static_mode = before


def _run_static(original: Function, self: Any, program: Any, fetch_list: Any, **kwargs: Any) -> Any:
    with ExitStack() as stack:
        if _static_mode:
            main = paddle.pir.core.default_main_program() if program is None else program
            program, fetch_list = _decompose(main, fetch_list) or (program, fetch_list)
        if _static_mode == "cinn":
            stack.enter_context(environment({USE_CINN: "1"}))  # Paddle 3.0 reads the variable
            stack.enter_context(switches.flags({USE_CINN: True}))
        return original(self, program, fetch_list=fetch_list, **kwargs)


def _decompose(program: Any, fetch_list: Any) -> tuple[Any, list[Any]] | None:
    """A decomposed copy and its fetches, since the test still holds values of the original."""
    fetches = paddle.utils.flatten([] if fetch_list is None else fetch_list)
    portable = all(type(fetch).__name__ in ("Value", "OpResult") for fetch in fetches)
    if not (fetches and portable and isinstance(program, paddle.pir.Program)):
        return None
    if hasattr(program, "lr_scheduler"):  # Python state that a copy would lose
        return None
    key = id(program), len(program.global_block().ops), tuple(map(programs.identity, fetches))
    if key not in _decomposed:
        # Holding the program keeps its id from being reused.
        _decomposed[key] = program, _decomposed_copy(program, fetches)
    answer: tuple[Any, list[Any]] | None = _decomposed[key][1]
    return answer


def _decomposed_copy(program: Any, fetches: list[Any]) -> tuple[Any, list[Any]] | None:
    copy, mapping = paddle.base.libpaddle.pir.clone_program(program)
    pairs = mapping.items() if isinstance(mapping, dict) else zip(*mapping)
    twins = {programs.identity(value): twin for value, twin in pairs}
    if not all(programs.identity(fetch) in twins for fetch in fetches):
        return None
    with switches.prim(True), paddle.pir.core.program_guard(copy):
        outputs = paddle.decomposition.decompose(
            copy, [twins[programs.identity(fetch)] for fetch in fetches]
        )
    changed = programs.operators(copy) != programs.operators(program)
    return (copy, outputs) if changed else None
