"""A test file held open in Paddle's interpreter, and started again whenever that dies."""

import signal
import time
from collections.abc import Callable, Iterator
from dataclasses import asdict, dataclass, field
from typing import Any

from pirboard.runner import causes
from pirboard.runner.process import Message, Probe
from pirboard.runner.records import FAILING, Attempt, Environment
from pirboard.runner.seat import Seat
from pirboard.runner.workspace import Workspace

MIN_IMPORT_SECONDS = 30


@dataclass(frozen=True)
class Step:
    """One execution. With no mode, the case runs just as upstream runs it."""

    class_name: str
    case: str
    variant: str
    mode: str | None
    enabled: bool
    solo: bool = False  # leave out the reference run in another mode


@dataclass
class Report:
    attempt: Attempt
    declared: list[str] | None = None  # modes that the harness named as it ran
    in_reference: bool = False  # it ended in the reference run, not in its own mode
    teardown_failed: bool = False  # of its class or module
    earlier: list[Attempt] = field(default_factory=list)  # that ran out of GPU memory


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
    _probe: Probe | None = None

    def open(self) -> Message | Attempt:
        """The file's tests, or how its import failed."""
        found = self._open()
        if isinstance(found, Attempt) and causes.is_out_of_gpu_memory(found):
            self._take_card()
            return self._open()
        return found

    def _take_card(self) -> None:
        self.close()
        self.seat.take_card(self.cancelled)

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
        probe.take_log()
        seconds = max(self.timeout, MIN_IMPORT_SECONDS)
        message = probe.receive(time.monotonic() + seconds)
        if message["event"] == "collected":
            self.fork &= message["can_fork"]
            self.workspace.remember()
            probe.take_log()
            return message
        if message["event"] == "import_failed":
            failure = _attempt(message | {"outcome": "error"}, probe.take_log())
        else:
            failure = _died(probe, message, seconds)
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
        for _ in steps:
            report, last = self._follow(probe)
            yield report
            if last["event"] != "end":
                break
        self._finish(probe, last["event"])

    def run_alone(self, step: Step) -> Report:
        (report,) = self.run([step])
        if causes.is_out_of_gpu_memory(report.attempt):
            self._take_card()
            first, (report,) = report, self.run([step])
            report.earlier = [first.attempt]
        return report

    def close(self) -> None:
        if self._probe:
            self._probe.close()
            self._probe = None

    def _follow(self, probe: Probe) -> tuple[Report, Message]:
        start = time.monotonic()
        progress: dict[str, Any] = {}
        while (message := probe.receive(start + self.timeout))["event"] in ("begin", "progress"):
            progress |= message
        ending = message.get("attempt", {})
        if ending:
            attempt = _attempt(ending, probe.take_log())
        else:
            seconds = time.monotonic() - start
            attempt = _died(probe, message, self.timeout).model_copy(update={"seconds": seconds})
        if attempt.outcome in FAILING:
            self.workspace.check_disk(attempt.traceback + attempt.log)
        report = Report(
            attempt,
            declared=progress.get("declared"),
            in_reference=progress.get("in_reference", False),
            teardown_failed=ending.get("teardown_failed", False),
        )
        return report, message

    def _finish(self, probe: Probe, event: str) -> None:
        deadline = time.monotonic() + MIN_IMPORT_SECONDS
        while event not in ("exit", "timeout"):
            event = probe.receive(deadline)["event"]
        probe.take_log()
        if event == "timeout" or not self.fork or not self.workspace.sweep():
            self.close()


def _attempt(fields: Message, log: str) -> Attempt:
    cause = (
        causes.of_error(fields["exception"], fields["message"]) if "exception" in fields else None
    )
    return Attempt.model_validate(fields | {"cause": cause, "log": log})


def _died(probe: Probe, message: Message, timeout: float) -> Attempt:
    if message["event"] == "timeout":
        probe.show_stack()
        note = f"It was stopped after {timeout:g} s."
        return Attempt(outcome="timeout", cause="timeout", note=note, log=probe.take_log())
    status, log = message["status"], probe.take_log()
    name = {number: number.name for number in signal.Signals}.get(-status, f"signal {-status}")
    ending = name if status < 0 else f"exit status {status}"
    cause = causes.of_crash(ending, log)
    return Attempt(outcome="crash", signal=name if status < 0 else None, cause=cause, log=log)
