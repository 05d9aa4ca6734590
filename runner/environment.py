"""Probe an interpreter, and try each mode in it before any test is blamed."""

import os
import shutil
import sys
from collections.abc import Iterable
from contextlib import closing, suppress
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from runner import build_flags, sandbox, wordings
from runner.executor import execute, overrides
from runner.modes import MODES, Mode
from runner.paddle_process import StartSettings
from runner.placement import ANYWHERE, Placement
from runner.pool import ProcessPool
from runner.probe_process import Fields
from runner.records import (
    FAILING,
    Collection,
    Environment,
    JobSpec,
    Result,
    Sandbox,
    Selector,
    SetupError,
)
from runner.workspace import workspace

SELF_CHECK = Path(__file__).resolve().parent / "probe" / "selfcheck" / "test_modes.py"
FORK_SECONDS = 30  # a fork that cannot use the card may hang instead of failing

Results = dict[tuple[str, str], Result]  # by mode and case


def probe_environment(
    python: str, modes: Iterable[Mode], placement: Placement = ANYWHERE
) -> Environment:
    found = shutil.which(os.path.expanduser(python))
    if found is None:
        raise SetupError(f"{python} is not an interpreter that can be run.")
    interpreter = os.path.abspath(found)  # not resolved: a virtual environment's is a link
    with closing(ProcessPool()) as pool:
        check = _SelfCheck(interpreter, placement, pool)
        return check.environment(_facts_in_sandbox_if_possible(check), list(modes))


def probe_again(known: Environment, modes: Iterable[Mode], placement: Placement) -> Environment:
    """Never outside its sandbox, since the placement may bring a stranger's build."""
    with closing(ProcessPool()) as pool:
        check = _SelfCheck(known.interpreter, placement, pool)
        return check.environment(check.facts(known.sandbox), list(modes))


@dataclass
class _SelfCheck:
    interpreter: str
    placement: Placement
    pool: ProcessPool

    def facts(self, box: Sandbox | None) -> Fields:
        """Ask a new interpreter for its device and build. It is kept for the checks."""
        self.pool.trim(0)
        with suppress(SetupError):  # holding CUDA back may be what keeps this build from starting
            if not (facts := self._facts(box, fork=sys.platform == "linux"))["holds_cuda_back"]:
                return facts
        return self._facts(box, fork=False)

    def _facts(self, box: Sandbox | None, fork: bool) -> Fields:
        variables = overrides() | self.placement.variables()
        settings = StartSettings(self.interpreter, box, SELF_CHECK.parent, {}, variables, fork)
        process = self.pool.take(settings, bool)
        self.pool.keep(process)
        return process.facts | {"sandbox": box}

    def environment(self, facts: Fields, modes: list[Mode]) -> Environment:
        environment = Environment(interpreter=self.interpreter, can_fork=True, **facts)
        environment.can_fork = sys.platform == "linux" and self._works_in_a_fork(environment)
        if no_cinn := _why_no_cinn(facts):
            environment.unavailable = {mode.name: no_cinn for mode in modes if mode.base == "cinn"}
        for mode in modes:
            package = Path(environment.packages, "paddle")
            if mode.flags and (names := ", ".join(build_flags.lacking(package, mode.flags))):
                reason = wordings.NO_SUCH_FLAG(version=environment.build.paddle, names=names)
                environment.unavailable.setdefault(mode.name, reason)
        untried = [mode for mode in modes if mode.name not in environment.unavailable]
        if built_in := [mode for mode in untried if not mode.flags]:
            environment.unavailable |= _reasons(self._run(environment, built_in), built_in)
        for mode in (mode for mode in untried if mode.flags):
            try:
                environment.unavailable |= _reasons(self._run(environment, [mode]), [mode])
            except SetupError as error:  # its flags keep Paddle from starting
                environment.unavailable[mode.name] = str(error)
        return environment

    def _works_in_a_fork(self, environment: Environment) -> bool:
        """Whether a fork finds the same device as a new interpreter does, and computes on it."""
        only = [Selector(class_name="SelfCheck", case="test_static")]
        options = {"selectors": only, "timeout": FORK_SECONDS}
        with suppress(SetupError):
            results = self._run(environment, [MODES[environment.default_mode]], **options)
            return all(result.proof == "proven" for result in results.values())
        return False

    def _run(self, environment: Environment, modes: list[Mode], **options: Any) -> Results:
        job = JobSpec(
            file=SELF_CHECK.name, modes=modes, follow_ups=False, **{"timeout": 120} | options
        )
        results: Results = {}
        for event in list(
            execute(job, SELF_CHECK.parent, environment, bool, self.placement, self.pool)
        ):
            if isinstance(event, Result):
                results[event.mode, event.case] = event
            elif isinstance(event, Collection) and event.status != "ok":
                version = environment.build.paddle
                raise SetupError(f"Paddle {version} is not supported: {event.cause}")
        return results


def _facts_in_sandbox_if_possible(check: _SelfCheck) -> Fields:
    try:
        with workspace() as space:
            box = sandbox.plan(check.interpreter, space)
        inside = check.facts(box)
    except SetupError as error:
        return check.facts(None) | {"why_no_sandbox": str(error)}
    if inside["built_with_cuda"] and inside["platform"]["device"] == "cpu":
        outside = check.facts(None)
        # The first use of CUDA after a boot makes device files, which the sandbox cannot.
        inside = check.facts(box) if outside["platform"] != inside["platform"] else inside
        if outside["platform"] != inside["platform"]:
            return outside | {"why_no_sandbox": wordings.NO_CARD_IN_SANDBOX()}
    return inside


def _why_no_cinn(facts: Fields) -> str:
    if not facts["built_with_cinn"]:
        return wordings.BUILT_WITHOUT_CINN(version=facts["build"]["paddle"])
    return "" if facts["platform"]["cinn"] else wordings.CINN_NEEDS_GPU()


def _reasons(results: Results, modes: list[Mode]) -> dict[str, str]:
    reasons: dict[str, str] = {}
    for mode in modes:
        static, ast, sot = (results[mode.name, f"test_{way}"] for way in ("static", "ast", "sot"))
        # A user's flags may keep the stage away from softmax, and still let it work on the rest.
        is_spared = mode.flags and "not_applicable" in (static.outcome, ast.outcome, sot.outcome)
        if "proven" not in (static.proof, ast.proof, sot.proof) and not is_spared:
            reasons[mode.name] = wordings.MODE_FAILED_SELF_CHECK(why=_failure(ast))
        for variant, result in (("ast", ast), ("sot", sot)):
            if result.outcome in FAILING:
                reason = wordings.VARIANT_FAILED_SELF_CHECK(variant=variant, why=_failure(result))
                reasons[f"{mode.name}/{variant}"] = reason
    return reasons


def _failure(result: Result) -> str:
    # A cause has its numbers taken out, which would garble advice such as "set FLAG=1".
    last_line = result.traceback.strip().rpartition("\n")[2]
    error = last_line if last_line.startswith(f"{result.cause}".partition(":")[0]) else result.cause
    return error or result.note or f"it saw only {', '.join(result.observed) or 'eager code'}."
