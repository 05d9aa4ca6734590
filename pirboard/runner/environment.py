"""Probe an interpreter, and try each mode in it before any test is blamed."""

import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import closing
from functools import partial
from pathlib import Path

from pirboard.runner import sandbox
from pirboard.runner.executor import execute
from pirboard.runner.modes import Mode
from pirboard.runner.process import Message, Probe
from pirboard.runner.records import (
    FAILING,
    Collection,
    Environment,
    JobSpec,
    Result,
    Sandbox,
    SetupError,
)
from pirboard.runner.seat import ANYWHERE, Seat
from pirboard.runner.workspace import Workspace, workspace

SELF_CHECK = Path(__file__).parent / "probe" / "selfcheck" / "test_modes.py"


def probe_environment(python: str, modes: Iterable[Mode], seat: Seat = ANYWHERE) -> Environment:
    found = shutil.which(os.path.expanduser(python))
    if found is None:
        raise SetupError(f"{python} is not an interpreter that can be run.")
    interpreter = os.path.abspath(found)  # not resolved: a virtual environment's is a link
    with workspace() as space:
        space.reset()
        facts = _facts_in_sandbox_if_possible(interpreter, space, seat)
    return _checked(interpreter, facts, modes, seat)


def probe_again(known: Environment, modes: Iterable[Mode], seat: Seat) -> Environment:
    """Never outside its sandbox, since the seat may bring a stranger's build."""
    with workspace() as space:
        space.reset()
        facts = _facts(known.interpreter, space, seat, known.sandbox)
    return _checked(known.interpreter, facts, modes, seat)


def _checked(interpreter: str, facts: Message, modes: Iterable[Mode], seat: Seat) -> Environment:
    # A process forked after CUDA has started cannot use the card.
    can_fork = sys.platform == "linux" and facts["platform"]["device"] == "cpu"
    environment = Environment(interpreter=interpreter, can_fork=can_fork, **facts)
    modes = list(modes)
    if no_cinn := _why_no_cinn(facts):
        environment.unavailable = {mode.name: no_cinn for mode in modes if mode.base == "cinn"}
    untried = [mode for mode in modes if mode.name not in environment.unavailable]
    if built_in := [mode for mode in untried if not mode.flags]:
        environment.unavailable |= _self_check(environment, built_in, seat)
    for mode in (mode for mode in untried if mode.flags):
        try:
            environment.unavailable |= _self_check(environment, [mode], seat)
        except SetupError as error:  # its flags keep Paddle from starting
            environment.unavailable[mode.name] = str(error)
    return environment


def _facts(interpreter: str, space: Workspace, seat: Seat, box: Sandbox | None) -> Message:
    variables = space.variables() | seat.variables()
    with closing(Probe(interpreter, {}, space, box, variables, bool)) as probe:
        return probe.wait_for_paddle() | {"sandbox": box}


def _facts_in_sandbox_if_possible(interpreter: str, space: Workspace, seat: Seat) -> Message:
    facts = partial(_facts, interpreter, space, seat)
    try:
        inside = facts(sandbox.plan(interpreter, space))
    except SetupError as error:
        return facts(None) | {"why_no_sandbox": str(error)}
    if inside["built_with_cuda"] and inside["platform"]["device"] == "cpu":
        outside = facts(None)
        # The first use of CUDA after a boot makes device files, which the sandbox cannot.
        inside = facts(inside["sandbox"]) if outside["platform"] != inside["platform"] else inside
        if outside["platform"] != inside["platform"]:
            return outside | {"why_no_sandbox": "Paddle cannot use the card inside it."}
    return inside


def _why_no_cinn(facts: Message) -> str:
    if not facts["built_with_cinn"]:
        return f"Paddle {facts['build']['paddle']} was built without CINN."
    return "" if facts["platform"]["cinn"] else "CINN needs a GPU, and none is in use."


def _self_check(environment: Environment, modes: list[Mode], seat: Seat) -> dict[str, str]:
    job = JobSpec(file=SELF_CHECK.name, modes=modes, timeout=120)
    results: dict[tuple[str, str], Result] = {}
    for event in execute(job, SELF_CHECK.parent, environment, seat=seat):
        if isinstance(event, Result):
            results[event.mode, event.case] = event
        elif isinstance(event, Collection) and event.status != "ok":
            raise SetupError(f"Paddle {environment.build.paddle} is not supported: {event.cause}")
    reasons = {}
    for mode in modes:
        static, ast, sot = (results[mode.name, f"test_{way}"] for way in ("static", "ast", "sot"))
        if "proven" not in (static.proof, ast.proof, sot.proof):
            reasons[mode.name] = f"The self-check could not run this mode: {_failure(ast)}"
        for variant, result in (("ast", ast), ("sot", sot)):
            if result.outcome in FAILING:
                reason = f"The self-check could not run {variant} in this mode: {_failure(result)}"
                reasons[f"{mode.name}/{variant}"] = reason
    return reasons


def _failure(result: Result) -> str:
    # A cause has its numbers taken out, which would garble advice such as "set FLAG=1".
    last_line = result.traceback.strip().rpartition("\n")[2]
    error = last_line if last_line.startswith(f"{result.cause}".partition(":")[0]) else result.cause
    return error or result.note or f"it saw only {', '.join(result.observed) or 'eager code'}."
