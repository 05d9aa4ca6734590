"""A test file held open in Paddle's interpreter, and started again whenever that dies."""

import signal
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from pirboard.runner import causes
from pirboard.runner.call_sites import CallSites
from pirboard.runner.process import Message, Probe
from pirboard.runner.records import FAILING, Attempt, Changed, Environment, Tolerance
from pirboard.runner.seat import Seat
from pirboard.runner.workspace import Workspace

MIN_IMPORT_SECONDS = 30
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


@dataclass
class Session:
    environment: Environment
    seat: Seat
    config: Message
    variables: dict[str, str]
    workspace: Workspace
    timeout: float
    fork: bool
    cancelled: Callable[[], bool]
    call_sites: CallSites
    _probe: Probe | None = None

    def open(self) -> Message | Attempt:
        """The file's tests, or how its import failed."""
        found = self._open()
        return self._open() if isinstance(found, Attempt) and self.make_room(found) else found

    def make_room(self, attempt: Attempt) -> bool:
        """Whether the host may be to blame. If so, the next attempt starts afresh."""
        out_of_gpu_memory = causes.is_out_of_gpu_memory(attempt)
        if not out_of_gpu_memory and attempt.signal not in FROM_OUTSIDE:
            return False
        self.close()
        if out_of_gpu_memory:
            self.seat.take_card(self.cancelled)
        return True

    def _open(self) -> Message | Attempt:
        self.close()
        self.workspace.reset()
        self._probe = probe = Probe(
            self.environment.interpreter,
            self.config,
            self.workspace,
            self.environment.sandbox,
            self.variables | self.seat.variables(),
            self.cancelled,
        )
        self.started = probe.wait_for_paddle()
        probed = self.environment.model_dump(include={"platform", "build"})
        if any(self.started[name] != probed[name] for name in probed):
            raise Changed("Its Paddle or its device has changed since the worker started.")
        probe.take_log()
        seconds = max(self.timeout, MIN_IMPORT_SECONDS)
        message = probe.receive(time.monotonic() + seconds)
        if message["event"] == "collected":
            self.fork &= message["can_fork"]
            self.workspace.remember()
            probe.take_log()
            return message
        if message["event"] == "import_failed":
            # Its frames are left out of the cause, which the files with one fault should share.
            cause = causes.of_error(message["exception"], message["message"])
            fields = {"outcome": "error", "cause": cause, "log": probe.take_log()}
            failure = Attempt.model_validate(message | fields)
        else:
            failure = self._died(probe, message, seconds, "its import")
        self.workspace.check_disk(failure.traceback + failure.log)
        self.close()
        return failure

    def run(self, steps: list[Step]) -> Iterator[Report]:
        """Run the steps in one clean process. If it dies, that step's report is the last."""
        if not (self._probe and self._probe.alive) and isinstance(failure := self.open(), Attempt):
            yield Report(failure)
            return
        probe = self._probe
        assert probe
        probe.send({"fork": self.fork, "steps": [asdict(step) for step in steps]})
        for step in steps:
            report, last = self._follow(probe, step)
            yield report
            if last["event"] != "end":
                break
        self._finish(probe, last["event"])

    def run_alone(self, step: Step) -> Report:
        (report,) = self.run([step])
        if self.make_room(report.attempt):
            first, (report,) = report, self.run([step])
            report.earlier = [first.attempt]
        return report

    def close(self) -> None:
        if self._probe:
            self._probe.close()
            self._probe = None

    def _follow(self, probe: Probe, step: Step) -> tuple[Report, Message]:
        start = time.monotonic()
        progress: dict[str, Any] = {}
        while (message := probe.receive(start + self.timeout))["event"] in ("begin", "progress"):
            progress |= message
        ending = message.get("attempt", {})
        if ending:
            attempt = self._ended(ending, probe.take_log())
        else:
            seconds = time.monotonic() - start
            attempt = self._died(probe, message, self.timeout, f"{step.class_name}::{step.case}")
            attempt.seconds = seconds
        if attempt.outcome in FAILING:
            self.workspace.check_disk(attempt.traceback + attempt.log)
        report = Report(
            attempt,
            declared=progress.get("declared"),
            in_reference=progress.get("in_reference", False),
            teardown_failed=ending.get("teardown_failed", False),
            trace=ending.get("trace", {}),
            needed=ending.get("needed") and Tolerance(**ending["needed"]),
            subject=ending.get("subject", {}),
        )
        return report, message

    def _finish(self, probe: Probe, event: str) -> None:
        deadline = time.monotonic() + MIN_IMPORT_SECONDS
        while event not in ("exit", "timeout"):
            event = probe.receive(deadline)["event"]
        probe.take_log()
        if event == "timeout" or not self.fork or not self.workspace.sweep():
            self.close()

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

    def _died(self, probe: Probe, message: Message, timeout: float, test: str) -> Attempt:
        if message["event"] == "timeout":
            probe.show_stack()
            note = f"It was stopped after {timeout:g} s."
            attempt, ending = Attempt(outcome="timeout", note=note), "timeout"
        else:
            status = message["status"]
            name = _signal_name(-status) if status < 0 else None
            attempt, ending = Attempt(outcome="crash", signal=name), name or f"exit status {status}"
        attempt.log = log = probe.take_log()
        for root in self.config["roots"]:
            log = log.replace(f"{root}/", "")
        attempt.cause = causes.of_crash(ending, log, test, self.config["file"])
        return attempt


def _signal_name(number: int) -> str:
    return {known.value: known.name for known in signal.Signals}.get(number, f"signal {number}")
