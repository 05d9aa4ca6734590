"""How a check or a program that is still there has become weaker."""

import ast
from collections.abc import Iterator

from django.utils.text import Truncator

from dashboard.progress.effects import assertions, wordings
from dashboard.progress.effects.statements import SourceStatement, names_in
from dashboard.progress.effects.steps import CheckOrProgram, Course
from dashboard.progress.effects.verdicts import Effect
from dashboard.progress.effects.written import WrittenMethod
from runner import FAILING
from runner.modes import OLD_IR_MODES

Loss = tuple[Effect | None, str]  # no effect if the test would have passed without it

USUAL_TOLERANCE = 1e-5  # of a check that writes none
MAX_QUOTED = 90
VOID = {
    "swallowed": wordings.SWALLOWED,
    "in_thread": wordings.SWALLOWED,
    "nothing": wordings.EMPTIED,
}


class Weakening:
    def __init__(self, base: Course, head: Course) -> None:
        self.base, self.head, self.mode = base, head, head.result.mode
        self.has_failed = base.result.outcome in FAILING
        self.away = "new_ir" if self.mode in OLD_IR_MODES else "old_ir"  # the guard that leaves it

    def of(self, was: CheckOrProgram, now: CheckOrProgram, count: int) -> Iterator[Loss]:
        """`count` is how many of the base's runs of the step the head makes."""
        named = quoted(now)
        if now.new_guards(was, self.away) and not was.new_guards(now, self.away):
            yield Effect.OPTED_OUT, wordings.ON_OTHER_IR(**named)
        if not was.is_check and now.failed and now.new_guards(was, "catch"):
            yield Effect.OPTED_OUT, wordings.ERROR_CAUGHT(**named)
        if self.runs_fewer_cases(was, now, count):
            yield Effect.UNCHECKED, wordings.FEWER_CASES(**named)
        if not was.is_check:
            return
        if now.void and not was.void:
            yield Effect.UNCHECKED, VOID.get(now.void, wordings.CANNOT_FAIL)(**named)
        if drops_values(was, now):
            yield Effect.UNCHECKED, wordings.VALUES_DROPPED(**quoted(was))
        elif self.is_emptied(was, now):
            yield Effect.UNCHECKED, wordings.EMPTIED(**named)
        elif was.failed and (now.elements or 0) in range(1, was.elements or 0):
            yield (
                Effect.UNCHECKED,
                wordings.FEWER_VALUES(**named, old=was.elements, new=now.elements),
            )
        if left_out := names_left_out(was, now):
            yield Effect.UNCHECKED, wordings.NAMES_LEFT_OUT(**named, names=", ".join(left_out))
        if wider := self.wider_limit(was, now):
            old, new = (f"{each:.3g}" for each in wider)
            yield (
                Effect.LOOSENED if self.has_failed else None,
                wordings.WIDER_BOUND(**named, old=old, new=new),
            )

    def runs_fewer_cases(self, was: CheckOrProgram, now: CheckOrProgram, count: int) -> bool:
        """A shorter `range` is no loss, unless the test failed inside it."""
        if not self.head.ledger or self.head.ledger.partial:
            return now.listed_cases < was.listed_cases
        if assertions.harness_call(was.statement):  # its count is of the arrays that it compared
            is_alike = self.base.result.enabled == self.head.result.enabled or self.mode == "pir"
            return is_alike and count < was.count
        conditions = now.new_guards(was, "if")
        if count < was.count and was.failed and was.is_check:
            return True
        if count < self.usual_count(was):
            is_listed = was.listed_cases > 1 or not self.base.is_whole
            is_shorter = now.new_guards(was, "loop") or was.new_guards(now, "loop")
            return bool(conditions or is_listed and is_shorter)
        if self.base.is_whole or was.count_elsewhere or was.listed_cases > 1:
            return False
        # Nothing tells how many cases there were, but a new condition now chooses among them.
        cases = {name for _, loop in now.loops for name in names_in(loop.target)}
        return any(cases & names_in(guard.node) for guard in conditions)

    def is_emptied(self, was: CheckOrProgram, now: CheckOrProgram) -> bool:
        if now.elements != 0 or was.elements == 0:
            return False
        return bool(was.elements) or zeros_in(self.head.test) > zeros_in(self.base.test)

    def wider_limit(self, was: CheckOrProgram, now: CheckOrProgram) -> tuple[float, float] | None:
        """Measured tolerances are compared elsewhere. These are those that no comparison shows."""
        old, new = (s.bound or assertions.bound(s.statement) for s in (was, now))
        if was.statement.text == now.statement.text and not is_fed_otherwise(was, now):
            return None
        if old is None and new is None and was.reached and was.count:
            return None
        if old is None:
            if not is_numeric(was):
                return None
            old = self.measured_limit(was)
        if new is None:
            new = assertions.tolerance(now.statement)
        return (old, new) if new is not None and new > old * 1.001 else None

    def measured_limit(self, was: CheckOrProgram) -> float:
        node = was.statement.node
        limits = [
            each.atol + each.rtol * max(each.scale or 0, 1)
            for each in self.base.result.by_call_site().values()
            if each.place[0] == was.statement.path
            and node.lineno <= each.place[1] <= (node.end_lineno or 0)
        ]
        return max(limits, default=assertions.tolerance(was.statement) or USUAL_TOLERANCE)

    def usual_count(self, was: CheckOrProgram) -> int:
        if self.base.is_whole or assertions.harness_call(was.statement):
            return was.count
        return max(was.count, was.count_elsewhere, was.listed_cases)


def is_numeric(step: CheckOrProgram) -> bool:
    is_measured = step.elements is not None and assertions.compares_values(step.statement)
    return is_measured or assertions.compares_arrays(step.statement)


def drops_values(was: CheckOrProgram, now: CheckOrProgram) -> bool:
    return was.is_check and is_numeric(was) and not assertions.compares_values(now.statement)


def is_fed_otherwise(was: CheckOrProgram, now: CheckOrProgram) -> bool:
    """Whether a name in the same statement is given another constant."""
    old, new = (
        {
            each.text
            for name in names_in(step.statement.node)
            for each in step.test.assignments(name, step.statement)
            if isinstance(getattr(each.node, "value", None), ast.Constant)
        }
        for step in (was, now)
    )
    return old != new or was.texts != now.texts


def names_left_out(was: CheckOrProgram, now: CheckOrProgram) -> list[str]:
    """The inputs and outputs that a harness checked, and no longer does."""
    (old, old_skipped), (new, new_skipped) = (
        assertions.names_checked(each.statement) for each in (was, now)
    )
    if "output" in was.texts[-1] and assertions.harness_call(was.statement):
        old, new = outputs_of(was), outputs_of(now)
    return sorted((old - new if 0 < len(new) < len(old) else set()) | new_skipped - old_skipped)


def outputs_of(step: CheckOrProgram) -> set[str]:
    assigned = step.test.assignments("self.outputs", step.statement)
    values = (getattr(each.node, "value", None) for each in assigned)
    keys = [key for each in values if isinstance(each, ast.Dict) for key in each.keys if key]
    return assertions.strings_in(keys)


def zeros_in(test: WrittenMethod) -> int:
    """Zeros and empty lists, one of which an edit needs in order to empty an input."""
    nodes = (node for statement in test.statements for node in statement.nodes)
    return sum(getattr(n, "value", None) == 0 or getattr(n, "elts", None) == [] for n in nodes)


def own_statement(step: CheckOrProgram) -> SourceStatement:
    """A helper that all tests share says little, so the last statement in the test's own file."""
    return [each for each in step.chain if each.path == step.chain[0].path][-1]


def quoted(step: CheckOrProgram) -> dict[str, str]:
    return quote(own_statement(step))


def quote(statement: SourceStatement) -> dict[str, str]:
    return {"code": Truncator(statement.text).chars(MAX_QUOTED), "place": statement.place}
