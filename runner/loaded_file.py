"""A test file that is held loaded in Paddle's interpreter, and loaded again when it has to be."""

import signal
import time
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from typing import Any

from runner import caps, causes, wordings
from runner.call_sites import CallSites
from runner.paddle_process import PaddleProcess, StartSettings
from runner.placement import Placement
from runner.pool import ProcessPool
from runner.probe_process import Fields
from runner.records import FAILING, Attempt, Environment, EnvironmentChanged, SetupError, Tolerance

MIN_IMPORT_SECONDS = 30
FROM_OUTSIDE = ("SIGKILL", "SIGTERM")  # as from the kernel, when the host is short of memory
OVER_CAP = {"memory": wordings.OVER_MEMORY_CAP, "disk": wordings.OVER_DISK_CAP}


@dataclass(frozen=True)
class Step:
    """What to execute once. With no mode, the case runs just as upstream runs it."""

    class_name: str
    case: str
    variant: str
    mode: str | None
    enabled: bool
    solo: bool = False  # leave out the reference run in another mode
    lenient: bool = False  # let numeric checks through that only miss their tolerance
    decorated: bool = False  # as if it had `test_with_pir_api`
    wrong_answers: bool = False  # the mode's programs give wrong numbers
    explain: str = ""  # how to run its programs again afterwards, as probe/explaining names it


@dataclass
class Execution:
    """How a step went: its attempt, which is stored, and what else decides the next steps."""

    attempt: Attempt
    declared: list[str] | None = None  # modes that the harness named as it ran
    stages: list[str] = field(default_factory=list)  # what its requests for prim and CINN enable
    in_reference: bool = False  # it ended in the reference run, not in its own mode
    teardown_failed: bool = False  # of its class or module
    was_stopped: bool = False  # for its time, memory or disk
    earlier: list[Attempt] = field(default_factory=list)  # that the host may have spoilt
    late_imports: list[str] = field(default_factory=list)  # of the tree, by the case itself
    trace: Fields = field(default_factory=dict)  # what it computed
    needed: Tolerance | None = None  # by the checks that only missed their tolerance
    subject: dict[str, str] = field(default_factory=dict)  # an OpTest's operator and precision
    operators: dict[str, bool | None] = field(default_factory=dict)
    findings: Fields = field(default_factory=dict)  # of `Step.explain`


@dataclass
class LoadedFile:
    environment: Environment
    placement: Placement
    pool: ProcessPool
    settings: StartSettings  # without the placement's variables, which can change
    config: Fields
    timeout: float
    cancelled: Callable[[], bool]
    call_sites: CallSites
    _process: PaddleProcess | None = None
    _is_busy: bool = False  # test code is running, so the process cannot simply be unloaded
    _can_fork: bool = False
    imports: list[str] = field(default_factory=list)  # the tree's files that it imports
    paddle_facts: Fields = field(default_factory=dict)

    def open(self, describe: bool = True) -> Fields | Attempt:
        """The file's tests, or how its import failed or skipped it."""
        found = self._open(describe)
        tries_again = isinstance(found, Attempt) and self.make_room(found)
        return self._open(describe) if tries_again else found

    def make_room(self, attempt: Attempt) -> bool:
        """Return whether the host may be to blame. If so, free memory for the next attempt."""
        out_of_gpu_memory = causes.is_out_of_gpu_memory(attempt)
        if not (out_of_gpu_memory or attempt.signal in FROM_OUTSIDE):
            return False
        self.close()
        self.pool.trim(0)
        if out_of_gpu_memory:
            self.placement.take_card(self.cancelled)
        return True

    def run(self, steps: list[Step], timeout: float = 0) -> list[Execution]:
        """Run the steps in one process that has run no case. If it dies, the rest are left out."""
        if not self._is_waiting() and isinstance(failure := self.open(describe=False), Attempt):
            return [Execution(failure)]
        process, self._is_busy = self._process, True
        assert process
        process.send({"steps": [vars(step) for step in steps]})
        executions = []
        for step in steps:
            execution, last = self._follow(process, step, timeout or self.timeout)
            executions.append(execution)
            if last["event"] != "end":
                break
        self._clean_up(process, last)
        return executions

    def run_alone(self, step: Step) -> Execution:
        (execution,) = self.run([step])
        if self.make_room(execution.attempt):
            first, (execution,) = execution, self.run([step])
            execution.earlier = [first.attempt]
        return execution

    def close(self) -> None:
        """An interpreter that is as good as new serves the next file."""
        process, was_busy = self._process, self._is_busy
        self._process, self._is_busy = None, False
        if process and not was_busy and process.unload():
            self.pool.keep(process)
        elif process:
            process.close()

    def _is_waiting(self) -> bool:
        """The file's process has nothing to say between cases, unless it has died."""
        process = self._process
        return bool(process and process.has_file and process.receive(0)["event"] == "timeout")

    def _open(self, describe: bool) -> Fields | Attempt:
        self.close()
        try:
            process = self._start_loading(describe)
        except SetupError as error:
            if not self.settings.script_variables:
                raise
            return Attempt(outcome="error", cause=f"With the variables that it sets: {error}")
        seconds = max(self.timeout, MIN_IMPORT_SECONDS)
        event = process.receive(time.monotonic() + seconds)
        if event["event"] == "loaded":
            self._can_fork, self._is_busy = event["can_fork"], False
            self.imports = event.get("imports", self.imports)
            process.note_loaded(self.imports)
            process.probe.take_log()
            return event
        if event["event"] == "sets_variables" and not self.settings.script_variables:
            self.settings = replace(self.settings, script_variables=event["variables"])
            self._clean_up(process, event)
            return self._open(describe)
        failure = self._import_failure(process, event, seconds)
        self._clean_up(process, event)
        return failure

    def _start_loading(self, describe: bool) -> PaddleProcess:
        settings = self.settings.at(self.placement)
        self._process = process = self.pool.take(settings, self.cancelled)
        self.paddle_facts, self._can_fork, self._is_busy = process.facts, False, True
        if not settings.fork:
            self.pool.start_ahead(settings)
        process.load(self.config, describe)
        # The very process that loads the file says where it computes, before any test code runs.
        # So no case runs on the CPU under a GPU's name, and none is blamed for a lost card.
        facts = process.receive(time.monotonic() + max(self.timeout, MIN_IMPORT_SECONDS))
        if facts["event"] != "loading":
            reason = process.probe.take_log().strip().rpartition("\n")[2][:200]
            raise SetupError(f"Paddle stopped before it loaded the file. {reason}".strip())
        probed = self.environment.model_dump(include={"platform", "build"})
        if any(facts[name] != probed[name] for name in probed):
            raise EnvironmentChanged(wordings.ENVIRONMENT_CHANGED())
        return process

    def _import_failure(self, process: PaddleProcess, event: Fields, seconds: float) -> Attempt:
        if event["event"] == "skipped":
            self.imports = event["imports"]
            return Attempt(outcome="skip", note=event["reason"], log=process.probe.take_log())
        if event["event"] == "import_failed":
            # Its frames are left out of the cause, which the files with one fault should share.
            cause = causes.of_error(event["exception"], event["message"])
            fields = {"outcome": "error", "cause": cause, "log": process.probe.take_log()}
            failure = Attempt.model_validate(event | fields)
        else:
            failure = self._died(process, event, seconds, "its import")
        process.check_disk()
        return failure

    def _follow(
        self, process: PaddleProcess, step: Step, timeout: float
    ) -> tuple[Execution, Fields]:
        start = time.monotonic()
        progress: dict[str, Any] = {}
        while (event := process.receive(start + timeout))["event"] == "progress":
            progress |= event
        ending = event.get("attempt", {})
        if ending:
            attempt = self._ended(ending, process.probe.take_log())
        else:
            seconds = time.monotonic() - start
            attempt = self._died(process, event, timeout, f"{step.class_name}::{step.case}")
            attempt.seconds = seconds
        if attempt.outcome in FAILING and event["event"] != "over_cap":
            process.check_disk()
        execution = Execution(
            attempt,
            declared=progress.get("declared"),
            stages=progress.get("stages", []),
            in_reference=progress.get("in_reference", False),
            teardown_failed=ending.get("teardown_failed", False),
            was_stopped=event["event"] in ("timeout", "over_cap"),
            late_imports=ending.get("late_imports", []),
            trace=ending.get("trace", {}),
            needed=ending.get("needed") and Tolerance(**ending["needed"]),
            findings=progress.get("findings", {}),
            operators=ending.get("operators", {}),
            subject=ending.get("subject", {}),
        )
        return execution, event

    def _clean_up(self, process: PaddleProcess, last: Fields) -> None:
        """Wait until the process that ran test code is gone, and remove what it wrote."""
        deadline = time.monotonic() + MIN_IMPORT_SECONDS
        while process.settings.fork and last["event"] not in ("exit", "timeout", "over_cap"):
            last = process.receive(deadline)
        process.probe.take_log()
        self._is_busy = last["event"] != "exit"
        if self._is_busy or not (self._can_fork and process.restore_after_case()):
            self.close()

    def _ended(self, fields: Fields, log: str) -> Attempt:
        attempt = Attempt.model_validate(fields | {"log": log})
        for comparison in attempt.comparisons:
            comparison.site = self.call_sites.name(comparison)
        if "exception" in fields:
            attempt.cause = causes.of_error(
                fields["exception"],
                fields["message"],
                attempt.traceback,
                self.config["file"],
                fields["subject"].get("operator", ""),
            )
        return attempt

    def _died(self, process: PaddleProcess, event: Fields, timeout: float, test: str) -> Attempt:
        if event["event"] == "timeout":
            process.probe.show_stack()
            note = wordings.TIMED_OUT(seconds=f"{timeout:g}")
            attempt, ending = Attempt(outcome="timeout", note=note), "timeout"
        elif event["event"] == "over_cap":
            note = OVER_CAP[event["of"]](megabytes=f"{event['bytes'] // caps.MB:,}")
            attempt, ending = Attempt(outcome="crash", note=note), f"too much {event['of']}"
        else:
            status = event.get("status", 1)
            name = _signal_name(-status) if status < 0 else None
            attempt, ending = Attempt(outcome="crash", signal=name), name or f"exit status {status}"
        attempt.log = log = process.probe.take_log()
        for root in process.roots:
            log = log.replace(f"{root}/", "")
        attempt.cause = causes.of_crash(ending, log, test, self.config["file"])
        return attempt


def _signal_name(number: int) -> str:
    return {known.value: known.name for known in signal.Signals}.get(number, f"signal {number}")
