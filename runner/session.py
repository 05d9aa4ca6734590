"""A test file held open in Paddle's interpreter, and started again whenever that dies."""

import signal
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field, replace
from typing import Any

from runner import causes, wordings
from runner.call_sites import CallSites
from runner.placement import Placement
from runner.process import Message
from runner.records import FAILING, Attempt, Environment, EnvironmentChanged, Tolerance
from runner.stage import UNLOAD_SECONDS, Recipe, Spares, Stage
from runner.workspace import Listing, is_intact

MIN_IMPORT_SECONDS = 30
FORKS_AFTER_FAILURE = 3  # failures come in runs, and one in a used process has to be run again
FROM_OUTSIDE = ("SIGKILL", "SIGTERM")  # as from the kernel, when the host is short of memory


@dataclass(frozen=True)
class Step:
    """One execution. With no mode, the case runs just as upstream runs it."""

    class_name: str
    case: str
    variant: str
    mode: str | None
    enabled: bool
    solo: bool = False  # leave out the reference run in another mode
    lenient: bool = False  # let numeric checks through that only miss their tolerance
    decorated: bool = False  # as if it had `test_with_pir_api`


@dataclass
class Report:
    attempt: Attempt
    declared: list[str] | None = None  # modes that the harness named as it ran
    in_reference: bool = False  # it ended in the reference run, not in its own mode
    teardown_failed: bool = False  # of its class or module
    earlier: list[Attempt] = field(default_factory=list)  # that the host may have spoilt
    trace: Message = field(default_factory=dict)  # what it computed
    needed: Tolerance | None = None  # by the checks that only missed their tolerance
    subject: dict[str, str] = field(default_factory=dict)  # an OpTest's operator and precision
    is_suspect: bool = False  # it failed in a process that had run other cases
    suspect: "Report | None" = None  # such a failure, just before this attempt in a new process


@dataclass
class Session:
    environment: Environment
    placement: Placement
    spares: Spares
    recipe: Recipe  # without the placement's variables, which can change
    config: Message
    timeout: float
    cancelled: Callable[[], bool]
    call_sites: CallSites
    _stage: Stage | None = None
    _imported: Listing = field(default_factory=dict)  # the files before the first fork
    _can_fork: bool = False
    _is_light: bool = False  # undoing a case and importing it again costs less than a fork
    _forks_due: int = 0
    _busy: bool = False

    def open(self) -> Message | Attempt:
        """The file's tests, or how its import failed."""
        found = self._open()
        return self._open() if isinstance(found, Attempt) and self.make_room(found) else found

    def make_room(self, attempt: Attempt) -> bool:
        """Whether the host may be to blame. If so, the next attempt starts afresh."""
        if not _may_be_the_hosts(attempt):
            return False
        self._discard()
        self.spares.trim(0)
        if causes.is_out_of_gpu_memory(attempt):
            self.placement.take_card(self.cancelled)
        return True

    def run(self, steps: list[Step]) -> Iterator[Report]:
        """Run the steps in one clean process. If it dies, that step's report is the last."""
        if self._stage and self._stage.used and steps[1:]:
            self._end_process()
        if not self._is_loaded() and isinstance(failure := self.open(), Attempt):
            yield Report(failure)
            return
        stage, self._busy = self._stage, True
        assert stage
        fork = self._can_fork and bool(self._forks_due or steps[1:] or not self._is_light)
        if fork and not self._imported:
            self._imported = stage.space.listing()
        stage.probe.send({"steps": [asdict(step) for step in steps], "fork": fork})
        for step in steps:
            report, last = self._follow(stage, step)
            yield report
            if last["event"] != "end":
                break
        failed = report.attempt.outcome in FAILING
        self._forks_due = FORKS_AFTER_FAILURE if failed else max(self._forks_due - 1, 0)
        # A failure may have stopped halfway through anything, and a replay is there to leak.
        if not fork and (failed or steps[1:]):
            self._end_process()
        else:
            self._finish(stage, last, fork)

    def run_alone(self, step: Step) -> Report:
        (report,) = self.run([step])
        if report.is_suspect and not _may_be_the_hosts(report.attempt):
            # Only a new process can say that a case fails.
            suspect, (report,) = report, self.run([step])
            report.suspect = suspect
        if self.make_room(report.attempt):
            first, (report,) = report, self.run([step])
            report.earlier, report.suspect = [first.attempt], first.suspect
        return report

    def close(self) -> None:
        """A stage that is as good as new serves the next file."""
        stage = self._stage
        if stage and not (self._busy or self.recipe.fork or stage.undone) and stage.is_waiting():
            self._undo(stage)
        self._give_back(Stage.clear)

    def _give_back(self, make_fit: Callable[[Stage], bool]) -> None:
        if self._stage and not self._busy and make_fit(self._stage):
            self.spares.keep(self._stage)
            self._stage = None
        self._discard()

    def _undo(self, stage: Stage) -> None:
        """A file that ran no case has still to be undone."""
        stage.probe.cancelled = bool
        stage.probe.send({"steps": [], "fork": False})
        self._busy = not stage.receive(time.monotonic() + UNLOAD_SECONDS).get("undone")

    def _end_process(self) -> None:
        """The file's, which without a fork is all of the stage."""
        self._busy = False
        self._give_back(Stage.unload)

    def _discard(self) -> None:
        if self._stage:
            self._stage.close()
        self._stage, self._busy = None, False

    def _is_loaded(self) -> bool:
        stage = self._stage
        if not (stage and stage.is_waiting()):
            return False
        if not stage.undone:
            return True
        stage.load(None)
        intact = is_intact(stage.bare)  # only now, since the import need not wait for it
        return not isinstance(self._loaded(stage), Attempt) and intact

    def _open(self) -> Message | Attempt:
        self.close()
        recipe = replace(self.recipe, overrides=self.recipe.overrides | self.placement.variables())
        self._stage = stage = self.spares.take(recipe, self.cancelled)
        self.started = stage.facts
        probed = self.environment.model_dump(include={"platform", "build"})
        if any(self.started[name] != probed[name] for name in probed):
            self._discard()
            raise EnvironmentChanged(wordings.ENVIRONMENT_CHANGED())
        if not recipe.fork:
            self.spares.start_next(recipe)
        stage.load(self.config)
        was_used, found = stage.used, self._loaded(stage)
        # Only a new process can say that a file does not import.
        if was_used and isinstance(found, Attempt):
            return self._open()
        if was_used and recipe.fork and not self._is_light:  # nor can a used one be forked
            self._end_process()
            return self._open()
        return found

    def _loaded(self, stage: Stage) -> Message | Attempt:
        self._busy = True
        seconds = max(self.timeout, MIN_IMPORT_SECONDS)
        message = stage.receive(time.monotonic() + seconds)
        if message["event"] == "collected":
            self._can_fork = message["can_fork"]
            self._is_light = message.get("is_light", self._is_light)
            self._imported, self._busy = {}, False
            stage.probe.take_log()
            return message
        if message["event"] == "import_failed":
            # Its frames are left out of the cause, which the files with one fault should share.
            cause = causes.of_error(message["exception"], message["message"])
            fields = {"outcome": "error", "cause": cause, "log": stage.probe.take_log()}
            failure, self._busy = Attempt.model_validate(message | fields), False
        else:
            failure = self._died(stage, message, seconds, "its import")
        stage.space.check_disk(failure.traceback + failure.log)
        self.close()
        return failure

    def _follow(self, stage: Stage, step: Step) -> tuple[Report, Message]:
        start, was_used = time.monotonic(), stage.used
        progress: dict[str, Any] = {}
        while (message := stage.receive(start + self.timeout))["event"] == "progress":
            progress |= message
        ending = message.get("attempt", {})
        if ending:
            attempt = self._ended(ending, stage.probe.take_log())
        else:
            seconds = time.monotonic() - start
            attempt = self._died(stage, message, self.timeout, f"{step.class_name}::{step.case}")
            attempt.seconds = seconds
        if attempt.outcome in FAILING:
            stage.space.check_disk(attempt.traceback + attempt.log)
        report = Report(
            attempt,
            declared=progress.get("declared"),
            in_reference=progress.get("in_reference", False),
            teardown_failed=ending.get("teardown_failed", False),
            trace=ending.get("trace", {}),
            needed=ending.get("needed") and Tolerance(**ending["needed"]),
            subject=ending.get("subject", {}),
            is_suspect=was_used and attempt.outcome in FAILING,
        )
        return report, message

    def _finish(self, stage: Stage, last: Message, forked: bool) -> None:
        deadline = time.monotonic() + MIN_IMPORT_SECONDS
        while last["event"] not in ("exit", "timeout"):
            last = stage.receive(deadline)
        stage.probe.take_log()
        self._busy = last["event"] == "timeout"
        if self._busy or not self._sweep(stage, forked):
            self.close()

    def _sweep(self, stage: Stage, forked: bool) -> bool:
        if forked:
            return stage.space.sweep(self._imported)
        # Its next import makes its own files again.
        return bool(stage.undone) and stage.space.remove_added(stage.bare)

    def _ended(self, fields: Message, log: str) -> Attempt:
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

    def _died(self, stage: Stage, message: Message, timeout: float, test: str) -> Attempt:
        if message["event"] == "timeout":
            stage.probe.show_stack()
            note = wordings.TIMED_OUT(seconds=f"{timeout:g}")
            attempt, ending = Attempt(outcome="timeout", note=note), "timeout"
        else:
            status = message["status"]
            name = _signal_name(-status) if status < 0 else None
            attempt, ending = Attempt(outcome="crash", signal=name), name or f"exit status {status}"
        attempt.log = log = stage.probe.take_log()
        for root in stage.roots:
            log = log.replace(f"{root}/", "")
        attempt.cause = causes.of_crash(ending, log, test, self.config["file"])
        return attempt


def _may_be_the_hosts(attempt: Attempt) -> bool:
    return causes.is_out_of_gpu_memory(attempt) or attempt.signal in FROM_OUTSIDE


def _signal_name(number: int) -> str:
    return {known.value: known.name for known in signal.Signals}.get(number, f"signal {number}")
