"""Turns a check's results into findings and a verdict."""

from dataclasses import dataclass, field
from typing import NamedTuple

from django.db import transaction
from django.utils import timezone

from dashboard.catalog.names import TestName
from dashboard.progress.effects.edits import TestEdit, TestVersion
from dashboard.progress.effects.judging import (
    Judgement,
    SourceFacts,
    TestAtCommit,
    judge,
    not_blamed,
)
from dashboard.progress.effects.verdicts import NO_NEWS, RANKS, Effect, Verdict
from dashboard.progress.effects.written import SourceAtCommit, WrittenMethod
from dashboard.pulls import accepting, errors, wordings
from dashboard.pulls.added_tests import selects
from dashboard.pulls.base_and_head import Case, FileAtCommit
from dashboard.pulls.diffs import Diff, EditedTest, Name, SourceChanges
from dashboard.pulls.hunks import HunkFinder
from dashboard.pulls.models import Check, Finding, Hunk, Pick
from dashboard.pulls.summary import WEAKENINGS, verdict_sentence
from dashboard.runs.states import State
from runner import Selector
from runner.messages import listing

NOT_EXECUTED = (State.SKIPPED, State.UNAVAILABLE)
MAX_NAMED = 5
JOBS = [
    f"{job}__run__{each}" for job in ("base_job", "head_job") for each in ("commit", "environment")
]
BY_URGENCY = [
    *(Effect.NEW_FAILURE, Effect.UNKNOWN, Effect.FLAKY, *WEAKENINGS),
    *(Effect.ENABLED, Effect.FIXED, Effect.ADDED, Effect.STILL_FAILING, Effect.UNCHANGED),
]


class Untested(NamedTuple):
    what: str  # was not tested
    remedy: str  # what would test it


def conclude(check: Check) -> None:
    with Diff.between(check.head.repository.git, check.base.sha, check.tested.sha) as diff:
        review = Review(check, check.source_changes, diff)
        for pick in check.picks.select_related(*JOBS):
            review.add(pick)
    untested = review.gaps()
    gaps = [(gap.what, some_of(names)) for gap, names in untested.items()]
    remedies = [*(gap.remedy for gap in untested), *review.remedies]
    verdicts = {finding.verdict for finding in review.findings}
    if gaps:
        verdicts.add(Verdict.INCOMPLETE)
    if any(edit.is_loosened for edit in review.changes.tolerances):
        verdicts.add(Verdict.NEEDS_REVIEW)
    verdict = next((each for each in Verdict if each in verdicts), Verdict.SUCCESS)
    sentence = verdict_sentence(verdict, review.findings, gaps)
    if review.changes.only_comments and not (review.findings or gaps):
        sentence = wordings.ONLY_COMMENTS()
    with transaction.atomic():
        if Check.objects.filter(id=check.id, status=Check.Status.RUNNING).update(
            status=Check.Status.FINISHED,
            verdict=verdict,
            sentence=sentence,
            gaps=gaps,
            remedies=list(dict.fromkeys(remedies)),
            problem="",
            finished_at=timezone.now(),
        ):
            Finding.objects.bulk_create(review.findings, batch_size=1000)
            Hunk.objects.bulk_create(review.hunks.used.values(), batch_size=1000)
            check.verdict = verdict
            check.gaps = gaps
            accepting.carry_over(check)
    check.refresh_from_db()
    check.head.repository.touch()


@dataclass
class Review:
    """Gathers the findings and the gaps of a check, one picked file at a time."""

    check: Check
    changes: SourceChanges
    diff: Diff
    findings: list[Finding] = field(default_factory=list)
    untested: dict[Untested, list[str]] = field(
        default_factory=dict
    )  # with the names of what it is
    remedies: list[str] = field(default_factory=list)  # for the findings that are incomplete
    executed: bool = False  # whether any test ran, at the base or at the head

    def __post_init__(self) -> None:
        self.edits: dict[Name, EditedTest] = {edit.test: edit for edit in self.changes.edits}
        loosened = (change for change in self.changes.tolerances if change.is_loosened)
        self.loosened = {test: str(change) for change in loosened for test in change.tests}
        self.renamed = {e.was for e in self.changes.edits if e.was and e.was != e.test}
        self.added: dict[tuple[str, str], list[Case]] = {}  # by file and class
        for name in (edit.test for edit in self.changes.edits if not edit.was):
            self.added.setdefault(name[:2], []).append(name[1:])
        self.hunks = HunkFinder(self.check)
        self.old_source = SourceAtCommit(self.diff.blobs, self.diff.before)
        self.new_source = SourceAtCommit(self.diff.blobs, self.diff.after)
        self.named = [(line, TestName.parse(line)) for line in self.check.more_tests]
        self.bases = {pick.base_path: pick for pick in self.check.picks.exclude(base_path="")}

    def add(self, pick: Pick) -> None:
        base, head = FileAtCommit.of(pick.base_job), FileAtCommit.of(pick.head_job)
        if not (base.known or head.known and head.tests) or not (head.known or base.tests):
            self.add_unknown_file(pick, base, head)
        selectors = [Selector.model_validate(each) for each in pick.selectors]
        renamed_away = {
            name[1:] for name in self.renamed if name[0] == pick.base_path and head.known
        }
        for case in sorted({*head.tests, *base.tests.keys() - renamed_away}):
            if not selectors or any(selects(selector, case) for selector in selectors):
                self.add_test(pick, case, base, head)
            elif pick.reasons != [wordings.ASKED_FOR()]:
                self.add_gap(Untested(wordings.LEFT_OUT(), wordings.RUN_THE_REST()), pick.path)
        self.old_source.forget()
        self.new_source.forget()
        for line, name in self.named if head.status == "ok" else ():
            selector = name.selector if name.path == pick.path else None
            if selector and not any(selects(selector, case) for case in head.tests):
                self.add_gap(Untested(wordings.NAMES_UNMATCHED(), wordings.CORRECT_NAMES()), line)

    def builds_differ(self, pick: Pick) -> bool:
        """Whether the builds may differ by more than this change."""
        jobs = filter(None, [pick.base_job, pick.head_job])
        is_two_builds = len({job.run.environment.paddle_commit for job in jobs}) > 1
        is_unknown = self.check.wheel_origin == Check.WheelOrigin.UNKNOWN
        return is_unknown or (is_two_builds and bool(self.check.unbuilt))

    def add_unknown_file(self, pick: Pick, base: FileAtCommit, head: FileAtCommit) -> None:
        if head.import_error and base.known:
            detail = wordings.FAILS_TO_IMPORT(cause=head.import_error)
            judgement = Judgement(Effect.NEW_FAILURE, Verdict.FAILURE, detail)
            if self.builds_differ(pick):
                judgement = not_blamed(judgement)
            old, new = TestAtCommit("absent"), head.test(("", ""), "")
            for mode in self.check.modes:
                finding = self.add_finding((pick.path, "", ""), mode, judgement, old, new)
                finding.hunks = self.hunks.behind(pick, None, "")
        else:
            why = head.import_error or head.job_problem or base.import_error or base.job_problem
            remedy = wordings.MAKE_IT_IMPORT() if base.import_error else wordings.RUN_AGAIN()
            about = wordings.FILE_AND_CAUSE(path=pick.path, cause=why)
            self.add_gap(Untested(wordings.FILES_UNKNOWN(), remedy), about)

    def add_test(self, pick: Pick, case: Case, base: FileAtCommit, head: FileAtCommit) -> None:
        name = (pick.path, *case)
        edit, old_path, old_case = self.edits.get(name), pick.base_path, case
        if edit and edit.was and head.known:
            old_case = edit.was[1:]
            if edit.was[0] != pick.base_path and edit.was[0] in self.bases:
                old_path, base = edit.was[0], FileAtCommit.of(self.bases[edit.was[0]].base_job)
        added = self.added.get(name[:2], []) if edit and edit.was else []
        both = TestEdit(
            version_of(self.old_source, old_path, old_case, base),
            version_of(self.new_source, pick.path, case, head),
            [version_of(self.new_source, pick.path, each, head) for each in added],
        )
        turned_off = how_turned_off(edit, base, head)
        source = SourceFacts(both.losses, self.loosened.get(name, ""), turned_off)
        at_head = {mode: head.test(case, mode) for mode in self.check.modes}
        for mode, new in at_head.items():
            old = base.test(old_case, mode)
            judgement = judge(old, new, source)
            if self.builds_differ(pick):
                judgement = not_blamed(judgement)
            finding = self.add_finding(name, mode, judgement, old, new)
            if finding.verdict != Verdict.SUCCESS or finding.change not in NO_NEWS:
                located = None if head.import_error else both
                finding.hunks = self.hunks.behind(pick, located, finding.detail)
            if new.state == State.UNAVAILABLE and new.enabled and not self.changes.only_comments:
                remedy = wordings.USE_BUILD_WITH_MODE(mode=mode)
                self.add_gap(
                    Untested(wordings.MODE_UNAVAILABLE(mode=mode), remedy), "::".join(name)
                )
        states = [new.state for new in at_head.values() if new.state != State.NOT_APPLICABLE]
        is_idle = bool(states) and all(state in NOT_EXECUTED for state in states)
        is_idle |= head.status == "not_applicable"  # only another kind of build runs the file
        was_idle = not any(
            base.test(old_case, mode).state not in ("", *NOT_EXECUTED, State.NOT_APPLICABLE)
            for mode in at_head
        )
        self.executed |= not (is_idle and was_idle)
        if is_idle and was_idle and edit and edit.is_edited:
            gap = Untested(wordings.EDITED_DO_NOT_RUN(), wordings.USE_OTHER_PLATFORM())
            self.add_gap(gap, "::".join(name))

    def add_finding(
        self, name: Name, mode: str, judgement: Judgement, old: TestAtCommit, new: TestAtCommit
    ) -> Finding:
        change, verdict, detail = judgement
        if verdict == Verdict.INCOMPLETE and (remedy := remedy_for(mode, change, old, new)):
            self.remedies.append(remedy)
        traceback = (new.traceback or old.traceback) if change != Effect.UNCHANGED else ""
        self.findings.append(
            Finding(
                of_check=self.check,
                file=name[0],
                class_name=name[1],
                case=name[2],
                mode=mode,
                change=change,
                verdict=verdict,
                rank=RANKS[verdict] * 100 + BY_URGENCY.index(change),
                detail=detail,
                error=errors.excerpt(traceback),
                base_state=stored_state(old),
                head_state=stored_state(new),
                base_result=old.result,
                head_result=new.result,
            )
        )
        return self.findings[-1]

    def add_gap(self, gap: Untested, name: str) -> None:
        self.untested.setdefault(gap, []).append(name)

    def gaps(self) -> dict[Untested, list[str]]:
        found, source = dict(self.untested), self.changes.source
        if "head" in self.check.unbuilt:
            found = {Untested(wordings.SOURCE_UNTESTED(), wordings.GIVE_WHEELS()): source, **found}
        elif self.check.unbuilt:
            found[Untested(wordings.BASE_UNBUILT(), wordings.GIVE_WHEELS())] = source
        if source and not self.findings and not self.untested:
            found[Untested(wordings.NONE_PICKED(), wordings.ADD_TESTS())] = source
        if self.check.wheel_origin == Check.WheelOrigin.UNKNOWN:
            found = {Untested(wordings.MERGE_UNKNOWN(), wordings.NAME_MERGED_BASE()): [], **found}
        if self.check.left_out:
            gap = Untested(wordings.LEFT_OUT(), wordings.RUN_THE_REST())
            found[gap] = [*found.get(gap, []), *self.check.left_out]
        if self.changes.native_tests:
            found[Untested(wordings.NATIVE_TESTS(), wordings.RUN_NATIVE())] = (
                self.changes.native_tests
            )
        if any(finding.class_name for finding in self.findings) and not self.executed and not found:
            is_harmless = all(finding.verdict == Verdict.SUCCESS for finding in self.findings)
            if is_harmless and not self.changes.only_comments:
                found[Untested(wordings.NONE_RUNS(), wordings.USE_OTHER_PLATFORM())] = []
        return found


def version_of(source: SourceAtCommit, path: str, case: Case, file: FileAtCommit) -> TestVersion:
    written = WrittenMethod(source, path, *case, file.bases.get(case[0], []))
    return TestVersion(written, file.tests.get(case, {}))


def how_turned_off(edit: EditedTest | None, base: FileAtCommit, head: FileAtCommit) -> str:
    if head.status == "skipped" and base.status != "skipped":
        return wordings.MODULE_SKIPPED()
    return wordings.UNREGISTERED() if edit and edit.unregistered else ""


def remedy_for(mode: str, change: Effect, old: TestAtCommit, new: TestAtCommit) -> str:
    """Empty where the builds differ, since that is a gap with its own remedy."""
    if change == Effect.FLAKY:
        return wordings.STEADY_THE_TEST()
    if "unknown" in (old.kind, new.kind):
        return wordings.RUN_AGAIN()
    if old.kind == "import_error":
        return wordings.MAKE_IT_IMPORT()
    is_unavailable = State.UNAVAILABLE in (old.state, new.state)
    return wordings.USE_BUILD_WITH_MODE(mode=mode) if is_unavailable else ""


def stored_state(test: TestAtCommit) -> str:
    return State.NOT_RUN if test.kind == "import_error" else test.state


def some_of(names: list[str]) -> str:
    names = list(dict.fromkeys(names))
    first, more = listing(names[:MAX_NAMED]), len(names) - MAX_NAMED
    return wordings.AND_MORE(names=first, number=f"{more:,}") if more > 0 else first
