"""Turns a check's results into findings and a verdict."""

from collections import Counter
from dataclasses import dataclass, field

from django.db import transaction
from django.template.defaultfilters import pluralize
from django.utils import timezone

from dashboard.pulls.base_and_head import Case, FileAtCommit
from dashboard.pulls.diffs import EditedTest, Name, SourceChanges
from dashboard.pulls.judging import Judgement, SourceFacts, TestAtCommit, judge
from dashboard.pulls.models import Check, Finding, Pick
from dashboard.pulls.words import RANKS, Effect, Verdict
from dashboard.runs.states import State
from runner import Selector

Gap = tuple[str, str]  # a sentence of ours, and what it is about

NOT_BUILT = "Source changes were not tested."
NOT_EXECUTED = (State.SKIPPED, State.UNAVAILABLE)
MAX_NAMED = 5
WEAKER = {
    Effect.REMOVED: "removed",
    Effect.SKIPPED: "now skipped",
    Effect.OPTED_OUT: "opted out of a mode",
    Effect.UNCHECKED: "with assertions gone",
    Effect.LOOSENED: "loosened",
}


def conclude(check: Check) -> None:
    judged = Judged(check, SourceChanges.model_validate(check.reading))
    for pick in check.picks.select_related("base_job__run__commit", "head_job__run__commit"):
        judged.add(pick)
    gaps = judged.gaps()
    verdicts = {finding.verdict for finding in judged.findings}
    verdicts |= {Verdict.INCOMPLETE} if gaps else set()
    verdicts |= (
        {Verdict.NEEDS_REVIEW} if any(t.is_loosened for t in judged.reading.tolerances) else set()
    )
    verdict = next((each for each in Verdict if each in verdicts), Verdict.SUCCESS)
    with transaction.atomic():
        if Check.objects.filter(id=check.id, status=Check.Status.RUNNING).update(
            status=Check.Status.FINISHED,
            verdict=verdict,
            sentence=sentence(verdict, judged.findings, gaps),
            gaps=gaps,
            finished_at=timezone.now(),
        ):
            Finding.objects.bulk_create(judged.findings, batch_size=1000)
    check.refresh_from_db()
    check.head.repository.touch()


@dataclass
class Judged:
    check: Check
    reading: SourceChanges
    findings: list[Finding] = field(default_factory=list)
    untested: dict[str, list[str]] = field(default_factory=dict)  # names, by sentence
    executed: bool = False

    def __post_init__(self) -> None:
        self.edits: dict[Name, EditedTest] = {edit.test: edit for edit in self.reading.edits}
        loosened = (change for change in self.reading.tolerances if change.is_loosened)
        self.loosened = {test: str(change) for change in loosened for test in change.tests}
        self.renamed = {e.was for e in self.reading.edits if e.was and e.was != e.test}
        self.bases = {pick.base_path: pick for pick in self.check.picks.exclude(base_path="")}

    def add(self, pick: Pick) -> None:
        base, head = FileAtCommit.of(pick.base_job), FileAtCommit.of(pick.head_job)
        if not (base.known or head.known and head.tests) or not (head.known or base.tests):
            self.add_unknown_file(pick, base, head)
        selectors = [Selector.model_validate(each) for each in pick.selectors]
        moved_on = {name[1:] for name in self.renamed if name[0] == pick.base_path and head.known}
        for case in sorted({*head.tests, *base.tests.keys() - moved_on}):
            if not selectors or any(
                s.class_name == case[0] and s.case in (None, case[1]) for s in selectors
            ):
                self.add_test(pick, case, base, head)

    def add_unknown_file(self, pick: Pick, base: FileAtCommit, head: FileAtCommit) -> None:
        if head.import_error and base.known:
            detail = f"It fails to import: {head.import_error}"
            judgement = Judgement(Effect.NEW_FAILURE, Verdict.FAILURE, detail)
            for mode in self.check.modes:
                self.note(
                    (pick.path, "", ""),
                    mode,
                    judgement,
                    TestAtCommit("absent"),
                    TestAtCommit("import_error"),
                )
        else:
            why = head.import_error or head.trouble or base.import_error or base.trouble
            self.miss("The tests of some files are not known.", f"{pick.path} ({why})")

    def add_test(self, pick: Pick, case: Case, base: FileAtCommit, head: FileAtCommit) -> None:
        name = (pick.path, *case)
        edit, old_case = self.edits.get(name), case
        if edit and edit.was and head.known:
            old_case = edit.was[1:]
            if edit.was[0] != pick.base_path and edit.was[0] in self.bases:
                base = FileAtCommit.of(self.bases[edit.was[0]].base_job)
        written = SourceFacts(bool(edit and edit.fewer_checks), self.loosened.get(name, ""))
        sides = {mode: head.side(case, mode) for mode in self.check.modes}
        for mode, new in sides.items():
            old = base.side(old_case, mode)
            self.note(name, mode, judge(old, new, written), old, new)
            if new.state == State.UNAVAILABLE and new.enabled:
                self.miss(f"Tests that enable {mode} cannot run in it here.", "::".join(name))
        states = [side.state for side in sides.values() if side.state != State.NOT_APPLICABLE]
        is_idle = bool(states) and all(state in NOT_EXECUTED for state in states)
        was_idle = not any(
            base.side(old_case, mode).state not in ("", *NOT_EXECUTED, State.NOT_APPLICABLE)
            for mode in sides
        )
        self.executed |= not (is_idle and was_idle)
        if is_idle and was_idle and edit and edit.is_edited:
            self.miss("Tests that it adds or edits do not run here.", "::".join(name))

    def note(
        self, name: Name, mode: str, judgement: Judgement, old: TestAtCommit, new: TestAtCommit
    ) -> None:
        change, verdict, detail = judgement
        self.findings.append(
            Finding(
                of_check=self.check,
                file=name[0],
                class_name=name[1],
                case=name[2],
                mode=mode,
                change=change,
                verdict=verdict,
                rank=RANKS[verdict] * 100 + ATTENTION.index(change),
                detail=detail,
                base_state=shown_state(old),
                head_state=shown_state(new),
                base_result=old.result,
                head_result=new.result,
            )
        )

    def miss(self, sentence: str, what: str) -> None:
        self.untested.setdefault(sentence, []).append(what)

    def gaps(self) -> list[Gap]:
        found = dict(self.untested)
        source = self.reading.source
        if "head" in self.check.unbuilt:
            found = {NOT_BUILT: source} | found
        elif self.check.unbuilt:
            found["The base did not run on a build of its own source."] = source
        elif source and not self.findings:
            found["No test was picked for the source changes."] = source
        if self.check.left_out:
            found["Files that it affects were left out."] = self.check.left_out
        if self.reading.native_tests:
            found["C++ tests are not run."] = self.reading.native_tests
        if any(finding.class_name for finding in self.findings) and not self.executed and not found:
            found["None of the affected tests runs here."] = []
        return [(words, some_of(names)) for words, names in found.items()]


ATTENTION = [
    *(Effect.NEW_FAILURE, Effect.UNKNOWN, Effect.FLAKY, *WEAKER),
    *(Effect.ENABLED, Effect.FIXED, Effect.ADDED, Effect.STILL_FAILING, Effect.UNCHANGED),
]


def shown_state(side: TestAtCommit) -> str:
    return State.NOT_RUN if side.kind == "import_error" else side.state


def some_of(names: list[str]) -> str:
    more = f" and {len(names) - MAX_NAMED:,} more" if len(names) > MAX_NAMED else ""
    return ", ".join(names[:MAX_NAMED]) + more


def tests(findings: list[Finding]) -> int:
    return len({str(finding) for finding in findings})


def counted(count: int) -> str:
    return f"{count:,} test{pluralize(count)}"


def sentence(verdict: Verdict, findings: list[Finding], gaps: list[Gap]) -> str:
    """It holds no name from the pull request, so it is safe wherever it is shown."""
    deciding = [finding for finding in findings if finding.verdict == verdict]
    count = tests(deciding)
    if verdict == Verdict.FAILURE:
        modes = ", ".join(dict.fromkeys(finding.mode for finding in deciding))
        return f"{counted(count)} newly fail{pluralize(count, 's,')} in an enabled mode ({modes})."
    if verdict == Verdict.INCOMPLETE:
        return gaps[0][0] if gaps else f"What it does to {counted(count)} is not known."
    if verdict == Verdict.NEEDS_REVIEW:
        ways = Counter(change for change, _ in {(f.change, str(f)) for f in deciding})
        parts = [
            f"{counted(ways[change])} {words}" for change, words in WEAKER.items() if ways[change]
        ]
        return f"Checking got weaker: {', '.join(parts) or 'a tolerance or a mode changed'}."
    return good_news(findings)


def good_news(findings: list[Finding]) -> str:
    if not findings:
        return "No test is affected."
    parts = [
        f"{count:,} {change.label}"
        for change in (Effect.ENABLED, Effect.FIXED, Effect.ADDED, Effect.STILL_FAILING)
        if (count := tests([finding for finding in findings if finding.change == change]))
    ]
    gained = [f for f in findings if f.change == Effect.ENABLED and f.head_state != State.MIGRATED]
    if gained:
        parts[0] += f" ({tests(gained):,} without proof)"
    if forced := tests([finding for finding in findings if finding.change == Effect.NEW_FAILURE]):
        parts.append(f"{forced:,} newly blocked in a forced mode")
    news = f": {', '.join(parts)}" if parts else ""
    return f"No new failure in an enabled mode, in {counted(tests(findings))}{news}."
