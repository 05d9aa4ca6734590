"""One test at two commits, with the source and the results that tell what it lost."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from dashboard.progress.effects import wordings
from dashboard.progress.effects.judging import TestAtCommit
from dashboard.progress.effects.losses import Losses
from dashboard.progress.effects.steps import Course, ledger_of
from dashboard.progress.effects.weakening import Loss
from dashboard.progress.effects.written import WrittenMethod
from dashboard.runs.models import Result


@dataclass
class TestVersion:
    written: WrittenMethod
    by_mode: Mapping[str, TestAtCommit]

    def course(self, result: Result) -> Course:
        others = (test.variants.get(result.variant) for test in self.by_mode.values())
        return Course(self.written, result, [o for o in others if o and o.mode != result.mode])


@dataclass
class TestEdit:
    base: TestVersion
    head: TestVersion
    new_tests: Sequence[TestVersion] = ()  # that the change adds to its class

    def losses(self, old: Result, new: Result) -> Iterator[Loss]:
        try:
            if self.is_edited(old) or did_less(old, new):
                yield from Losses(self.base.course(old), self.head.course(new), self.beside(new))
        except RecursionError:
            yield None, wordings.TOO_DEEP()

    def beside(self, result: Result) -> Iterator[Course]:
        for test in self.new_tests:
            ran = test.by_mode.get(result.mode)
            own = ran.variants.get(result.variant) if ran else None
            if own and own.outcome == "pass":
                yield test.course(own)

    def is_edited(self, old: Result) -> bool:
        """Most tests of a large change are not, and need not be read."""
        was, now = self.base.written, self.head.written
        if was.source.files.get(was.path) != now.source.files.get(now.path):
            return True
        if old.outcome == "pass" and old.ledger:  # so a helper's edit would show in the ledgers
            return False
        paths = {each.module.path for each in was.functions}
        return any(was.source.files[path] != now.source.files.get(path) for path in paths)


def did_less(old: Result, new: Result) -> bool:
    return old.ledger != new.ledger and not work_of(old) <= work_of(new)


def work_of(result: Result) -> set[object]:
    """What a run did, apart from the lines on which it did that."""
    if not (ledger := ledger_of(result)):
        return set()
    checks = [(c.source, c.count, c.void, c.bound, c.elements == 0) for c in ledger.checks]
    programs = [(*each.modes, each.raised, each.count) for each in ledger.programs]
    return {*Counter([*checks, *programs]).items(), ledger.subtests.get("passed")}
