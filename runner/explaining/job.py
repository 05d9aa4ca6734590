"""Runs each chosen case in its mode and in the one before, each time in a process of its own."""

from collections.abc import Callable, Generator, Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field, replace
from pathlib import Path

from pydantic import ValidationError

from runner import across
from runner.cases import Case
from runner.executor import FileJob
from runner.explaining import lines, trying, wordings
from runner.explaining.records import Explanation, Suspect
from runner.explaining.script import OperatorCall
from runner.loaded_file import Execution
from runner.messages import sentences
from runner.modes import MODES, Mode
from runner.placement import ANYWHERE, Placement
from runner.pool import ProcessPool
from runner.probe_process import Cancelled, Fields
from runner.records import FAILING, Across, Attempt, Environment, JobSpec
from runner.single_cases import SingleCases

AGAINST = {"legacy": "pir", "pt": "pir", "pir": "legacy", "prim": "pir", "cinn": "pir"}


def against(mode: Mode) -> Mode:
    return MODES[AGAINST[mode.name] if mode in MODES.values() else mode.base]


def modes_needed(modes: list[Mode]) -> list[Mode]:
    prim = [MODES["prim"]] if MODES["cinn"] in modes else []
    return list({mode.name: mode for mode in [*modes, *map(against, modes), *prim]}.values())


def explain(
    spec: JobSpec,
    tree: Path,
    environment: Environment,
    cancelled: Callable[[], bool] = bool,
    placement: Placement = ANYWHERE,
    pool: ProcessPool | None = None,
) -> Generator[Explanation, None, None]:
    """`environment` must have been checked in all of `modes_needed`."""
    with suppress(Cancelled), closing(ProcessPool()) as own:
        job = FileJob(spec, tree, environment, pool or own, cancelled, placement)
        with closing(SingleCases(job)) as cases:
            yield from Explainer(job, cases).explanations()


@dataclass
class Explainer:
    job: FileJob
    cases: SingleCases
    shown: dict[str, float | None] = field(default_factory=dict)  # by script

    def explanations(self) -> Iterator[Explanation]:
        for case in self.cases.find():
            found = Explanation(
                file=self.job.spec.file,
                class_name=case.test.class_name,
                case=case.test.case,
                variant=case.variant,
                mode=case.mode.name,
                against=against(case.mode).name,
            )
            if not (note := self.why_not(case)):
                ways = {"prim": self.by_rule, "cinn": self.cinn} | dict.fromkeys(
                    ("legacy", "pt", "pir"), self.by_line
                )
                ways.get(case.mode.name, self.own_mode)(found, case)
            found.note = note or found.note
            yield found

    def why_not(self, case: Case) -> str:
        excuse = self.cases.excuse(case)
        return wordings.CANNOT_RUN(mode=case.mode.name, why=excuse.note) if excuse else ""

    def run(self, case: Case, explain: str = "") -> Execution:
        """Leniently, since a check that fails would hide all that comes after it."""
        step = replace(self.cases.step(case), lenient=True, explain=explain)
        return self.cases.file(case.mode).run_alone(step)

    def by_rule(self, found: Explanation, case: Case) -> None:
        real, held_back = self.run(case), self.run(case, "rules")
        if held_back.attempt.outcome == "fail" and not held_back.findings.get("replayed"):
            # It may assert that its program was decomposed, before it runs it.
            held_back = replace(self.run(case, "own rules"), trace={})
        replay = held_back.findings
        for name in ("first", "main"):
            setattr(found, name, replay.get(name) and Suspect.model_validate(replay[name]))
        for name in ("output_diff", "shares", "before", "after"):
            setattr(found, name, replay.get(name, getattr(found, name)))
        if raising := replay.get("raising"):
            found.finding, found.note = "differs", wordings.RULE_RAISES(**raising)
        elif found.output_diff is not None:
            found.finding, found.note = "differs", note_on_shares(found)
        elif replay.get("replayed"):
            found.finding = "same"
        else:
            found.note = why_idle(real.attempt, case) or wordings.NOTHING_DECOMPOSED()
        self.qualify(found, held_back, real, replay)
        self.add_script(found, replay.get("alone"))

    def by_line(self, found: Explanation, case: Case) -> None:
        other = self.cases.in_mode(case, against(case.mode))
        if note := self.why_not(other):
            found.note = note
            return
        if case.test.family == "op_test":  # its harness builds the program, from one operator
            if self.values_differ(found, case, self.run(other), self.run(case)):
                found.first = found.main = Suspect(operator=case.test.operator)
                found.finding = "differs"
            return
        theirs, ours = self.run(other, "lines"), self.run(case, "lines")
        lines.compare(found, theirs.findings.get("calls", []), ours.findings.get("calls", []))
        if found.finding == "unknown":
            found.note = (
                why_idle(theirs.attempt, other) or why_idle(ours.attempt, case) or found.note
            )
        self.qualify(found, theirs, ours, theirs.findings, ours.findings)

    def qualify(
        self, found: Explanation, theirs: Execution, ours: Execution, *replays: Fields
    ) -> None:
        """A replay stands for the test only as far as it is whole, and agrees with the test."""
        compared = compare(theirs, ours)
        found.test_diff = compared.max_abs_diff if compared else None
        failures = [cause for replay in replays for cause in replay.get("failures", ())]
        doubt = wordings.REPLAY_FAILED(cause=failures[0]) if failures else ""
        if not all(replay.get("done") for replay in replays):
            # A replay reports as it starts, so with no report it was the test itself that died.
            doubt = wordings.REPLAY_DIED() if all(replays) else wordings.TEST_DIED()
        fails_in_one = len({each.attempt.outcome in FAILING for each in (theirs, ours)}) > 1
        is_unexplained = found.finding == "same" or found.output_diff == 0
        if not doubt and is_unexplained and (fails_in_one or compared and compared.differs):
            doubt = wordings.NOT_REPRODUCED()
        if doubt and found.finding != "differs":
            found.finding, found.note = "unknown", doubt
        elif doubt or found.finding != "unknown" and any(each.get("partial") for each in replays):
            found.note = sentences(found.note, doubt or wordings.ONLY_SOME())

    def cinn(self, found: Explanation, case: Case) -> None:
        in_pir, in_prim = (self.cases.in_mode(case, MODES[name]) for name in ("pir", "prim"))
        pir, prim, cinn = self.run(in_pir), self.run(in_prim), self.run(case)
        if not self.values_differ(found, case, pir, cinn):
            return
        if (from_prim := compare(prim, cinn)) is None:
            found.note = wordings.NO_VALUES()
            return
        found.prim_alone, test_diff = not from_prim.differs, found.test_diff
        if found.prim_alone:
            self.by_rule(found, in_prim)
        verdict = wordings.PRIM_ALONE() if found.prim_alone else wordings.NOT_PRIM_ALONE()
        found.finding, found.test_diff = "differs", test_diff
        found.note = sentences(verdict, found.note)

    def own_mode(self, found: Explanation, case: Case) -> None:
        base = self.run(self.cases.in_mode(case, against(case.mode)))
        if self.values_differ(found, case, base, self.run(case)):
            found.finding, found.note = "differs", wordings.OWN_MODE()

    def values_differ(
        self, found: Explanation, case: Case, theirs: Execution, ours: Execution
    ) -> bool:
        compared = compare(theirs, ours)
        if not compared or case.mode.base not in ours.attempt.observed:
            found.note = why_idle(ours.attempt, case) or wordings.NO_VALUES()
            return False
        found.test_diff = compared.max_abs_diff
        if not compared.differs:
            found.finding = "same"
        elif (again := compare(ours, self.run(case))) and again.differs:
            found.note = wordings.UNREPEATABLE()
            return False
        return compared.differs

    def add_script(self, found: Explanation, fields: Fields | None) -> None:
        if not (fields and (suspect := found.main or found.first)):
            return
        with suppress(ValidationError):
            call = OperatorCall.model_validate(fields)
            if (script := call.script()) not in self.shown:
                self.cases.close()  # a slot holds one process on its card at a time
                self.shown[script] = trying.shown_diff(
                    script, self.job.environment, self.job.placement
                )
            found.call = call if trying.is_same(self.shown[script], suspect.diff) else None


def compare(theirs: Execution, ours: Execution) -> Across | None:
    return across.compare(theirs.trace, ours.trace, "") if theirs.trace and ours.trace else None


def note_on_shares(found: Explanation) -> str:
    if found.output_diff == 0:
        return wordings.ROUNDED_AWAY()
    return "" if found.main else wordings.ONLY_TOGETHER()


def why_idle(attempt: Attempt, case: Case) -> str:
    if attempt.outcome in ("pass", "fail"):
        return ""
    why = attempt.cause or attempt.note or attempt.outcome
    return wordings.CANNOT_RUN(mode=case.mode.name, why=why)
