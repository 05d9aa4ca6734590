"""The checks and programs that a test had in a mode at the base, and lacks at the head."""

import ast
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache

from django.utils.text import Truncator

from dashboard.progress.effects import assertions, wordings
from dashboard.progress.effects.statements import Guard, SourceStatement, names_in
from dashboard.progress.effects.steps import OLD_IR_MODES, CheckOrProgram, Course
from dashboard.progress.effects.verdicts import Effect
from dashboard.progress.effects.written import WrittenMethod
from runner import FAILING

Loss = tuple[Effect | None, str]  # no effect if the test would have passed without it

ALIKE = 0.6  # how alike two statements must be for one to count as an edit of the other
USUAL_TOLERANCE = 1e-5  # of a check that writes none
CONDITIONS = ("if", "loop", "catch")
MAX_QUOTED, MAX_WORDS = 90, 60
VOID = {
    "swallowed": wordings.SWALLOWED,
    "in_thread": wordings.SWALLOWED,
    "nothing": wordings.EMPTIED,
}


@dataclass
class Losses:
    base: Course
    head: Course
    new_tests: Iterable[Course] = ()  # of its class. They are read only if something is lost.

    def __post_init__(self) -> None:
        self.mode = self.head.result.mode
        self.has_failed = self.base.result.outcome in FAILING
        self.away = "new_ir" if self.mode in OLD_IR_MODES else "old_ir"
        if not self.head.ledger or self.head.ledger.partial:  # so only its source can be read
            for step in self.head.steps:
                step.count = step.count or step.listed_cases
        # How many more of the base's steps each step of the head can stand for.
        self.room = {step: step.count for step in self.head.steps if step.count}

    def __iter__(self) -> Iterator[Loss]:
        unmatched = []
        for was in filter(self.is_expected, self.base.steps):
            if now := next((s for s in self.candidates(was) if s.texts == was.texts), None):
                yield from self.weakened(was, now, now.count)
                self.room[now] = now.count - was.count if self.base.is_whole else 0
            else:
                unmatched.append(was)
        unmatched = [s for s in unmatched if not (self.is_as_idle_as_before(s) or self.is_recut(s))]
        effect = Effect.OPTED_OUT  # of a lost program, unless it went with a check
        for was in sorted(unmatched, key=lambda s: (not s.is_check, self.is_rewritten(s))):
            if now := self.successor(was):
                count = self.take(was, now)
                yield from self.weakened(was, now, count)
            elif fingerprint(was) not in self.split_off:
                effect = Effect.UNCHECKED if was.is_check else effect
                yield self.lost(was, effect)
        yield from self.caught_error()
        yield from self.moved_programs()
        yield from self.dropped_subtests()

    # What the base had

    def is_expected(self, step: CheckOrProgram) -> bool:
        """Whether it ran in this mode at the base, or would have but for an earlier failure."""
        if assertions.only_fails(step.statement):
            return True
        if step.reached:
            return bool(step.count) or not (step.void or step.other_ir)
        if self.base.is_whole or self.was_passed_over(step):
            return False
        is_pir = self.mode not in OLD_IR_MODES
        if any(g.needs_pir not in (None, is_pir) or g.kind == self.away for g in step.guards):
            return False
        is_known = any(other.outcome == "pass" and other.ledger for other in self.base.other_modes)
        depends_on_ir = any(guard.needs_pir is not None for guard in step.guards)
        return bool(step.count_elsewhere) or depends_on_ir or not is_known

    def was_passed_over(self, step: CheckOrProgram) -> bool:
        written = self.base.written
        later = written[written.index(step) + 1 :] if step in written and not step.loops else []
        is_before_failure = any(each.reached for each in later)
        return is_before_failure and step.chain[0] not in self.base.failure

    def is_as_idle_as_before(self, was: CheckOrProgram) -> bool:
        """It does not run, but nothing new stops it, as in a branch for a GPU."""
        twin = self.idle_twin(was)
        if twin is None or twin.void and twin.statement.text != was.statement.text:
            return False
        left_out = [Guard("left_out", self.mode) in each.guards for each in (was, twin)]
        if twin.new_guards(was, *CONDITIONS, self.away, "switch") or left_out == [False, True]:
            return False
        if not was.reached or assertions.only_fails(was.statement):
            return True
        if self.base.is_whole:  # a passing test may be enabled in part
            return not self.base.result.enabled
        # It raised, in a call whose checks no ledger shows.
        return was.is_check and not (was.count or twin.reached or left_out[1])

    def is_recut(self, was: CheckOrProgram) -> bool:
        """to_static may cut the same call into more programs, or into fewer."""
        ways = (s.texts for s in self.head.steps if s.count and not (s.is_check or was.is_check))
        is_inside = any(way[: len(was.texts)] == was.texts[: len(way)] for way in ways)
        return is_inside and not assertions.runs_program(was.statement)

    # What the head has for it

    def candidates(self, was: CheckOrProgram) -> list[CheckOrProgram]:
        return [s for s, room in self.room.items() if room > 0 and s.is_check == was.is_check]

    def idle_twin(self, was: CheckOrProgram) -> CheckOrProgram | None:
        """The same statement, or an edit of it, where the head has it and it does no work."""
        idle = [s for s in self.head.steps if s.is_check == was.is_check and not s.count]
        best = max(idle, key=lambda step: likeness(was, step), default=None)
        return best if best and likeness(was, best)[0] >= ALIKE else None

    def is_rewritten(self, was: CheckOrProgram) -> bool:
        return all(each.statement.text != was.statement.text for each in self.candidates(was))

    def successor(self, was: CheckOrProgram) -> CheckOrProgram | None:
        """The head's step that does the work in other words, or in another place."""
        related = [each for each in self.candidates(was) if self.is_related(was, each)]
        as_strong = [each for each in related if not drops_values(was, each)]
        return max(as_strong or related, key=lambda step: likeness(was, step), default=None)

    def is_related(self, was: CheckOrProgram, now: CheckOrProgram) -> bool:
        if not was.is_check or now.statement.text == was.statement.text:
            return True
        old, new = (assertions.harness_call(each.statement) for each in (was, now))
        if old or new:
            return bool(old and new) and ("grad" in was.texts[-1]) == ("grad" in now.texts[-1])
        if assertions.subjects(was.statement) & assertions.subjects(now.statement):
            return True
        # While the old check still stands, a check of other things does not replace it.
        twin = self.idle_twin(was)
        is_kept = twin is not None and twin.statement.text == was.statement.text
        is_alike = likeness(was, now)[0] >= ALIKE or bool(origins(was) & origins(now))
        return is_alike and not is_kept

    @cached_property
    def split_off(self) -> set[tuple[str, ...]]:
        """A test may be cut in two, and then the new one has some of its steps."""
        is_enabled = self.base.result.enabled
        courses = (each for each in self.new_tests if each.result.enabled or not is_enabled)
        return {fingerprint(step) for each in courses for step in each.steps if step.count}

    def take(self, was: CheckOrProgram, now: CheckOrProgram) -> int:
        """How many of the base's runs of a step the head makes. A loop may have been unrolled."""
        wanted, taken = max(self.usual_count(was), 1), 0
        for step in dict.fromkeys([now, *self.candidates(was)]):
            if step is now or self.is_related(was, step) and self.is_new(step):
                share = min(self.room[step], wanted - taken)
                self.room[step] -= share
                taken += share
        return taken

    def is_new(self, step: CheckOrProgram) -> bool:
        return all(each.texts != step.texts for each in self.base.steps)

    def usual_count(self, was: CheckOrProgram) -> int:
        if self.base.is_whole or assertions.harness_call(was.statement):
            return was.count
        return max(was.count, was.count_elsewhere, was.listed_cases)

    # What was lost

    def lost(self, was: CheckOrProgram, effect: Effect) -> Loss:
        """Name the statement that the edit touched, which may be a call on the way to the step."""
        twin = self.idle_twin(was)
        if twin and twin.other_ir:
            return Effect.OPTED_OUT, wordings.ON_OTHER_IR(**quoted(twin))
        if twin and twin.void:
            return effect, VOID.get(twin.void, wordings.CANNOT_FAIL)(**quoted(twin))
        kept = {each.text: each for each in reversed(self.head.test.statements)}
        if twin and self.is_new(twin):
            kept |= {old.text: new for old, new in zip(was.chain, twin.chain, strict=False)}
        if gone := next((each for each in was.chain if each.text not in kept), None):
            if uncalled := next((s for s in self.head.test.uncalled if s.text == gone.text), None):
                return effect, wordings.NO_LONGER_RUNS(**quote(uncalled))
            return effect, wordings.STEP_GONE(**quote(gone))
        for old in was.chain:
            if {g.text for g in kept[old.text].guards} - {g.text for g in old.guards}:
                return effect, wordings.NO_LONGER_RUNS(**quote(kept[old.text]))
        return effect, wordings.NO_LONGER_RUNS(**quote(kept[own_statement(was).text]))

    def weakened(self, was: CheckOrProgram, now: CheckOrProgram, count: int) -> Iterator[Loss]:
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

    def caught_error(self) -> Iterator[Loss]:
        """The statement that raised is still there, and now something catches its error."""
        for was in self.base.failure if self.base.result.outcome == "error" else ():
            before = {guard.text for guard in was.guards if guard.kind == "catch"}
            twins = [each for each in self.head.test.statements if each.text == was.text]
            caught = [{g.text for g in each.guards if g.kind == "catch"} - before for each in twins]
            if twins and all(caught):
                yield Effect.OPTED_OUT, wordings.ERROR_CAUGHT(**quote(twins[0]))
                return

    def moved_programs(self) -> Iterator[Loss]:
        """Programs on the other IR, which a base that failed early never showed to be its own."""
        if self.base.is_whole:
            return
        before = {(s.text, g.text) for s in self.base.test.statements for g in s.guards}
        known = {each.text for each in self.base.test.statements}
        failing = {each.text for each in self.base.failure}
        own = {text for s in self.head.steps if s.count and not s.is_check for text in s.texts}
        old_programs = {s.texts for s in self.base.steps if s.other_ir}
        for step in self.head.steps:
            if not step.other_ir or step.count or step.texts in old_programs:
                continue
            for each in (s for s in step.chain if s.text not in own):
                switches = [g for g in each.guards if g.kind in (self.away, "switch")]
                is_new = any((each.text, guard.text) not in before for guard in switches)
                if each.text in failing or is_new and each.text in known:
                    yield Effect.OPTED_OUT, wordings.ON_OTHER_IR(**quoted(step))
                    break

    def dropped_subtests(self) -> Iterator[Loss]:
        if self.base.ledger and self.head.ledger and self.head.ledger.subtests:
            old = sum(self.base.ledger.subtests.get(each, 0) for each in ("passed", "failed"))
            if (new := self.head.ledger.subtests.get("passed", 0)) < old:
                yield Effect.UNCHECKED, wordings.FEWER_SUBTESTS(old=old, new=new)


def likeness(was: CheckOrProgram, now: CheckOrProgram) -> tuple[float, float]:
    """Of the statements themselves, and then of the ways to them."""
    ways = (" ".join(step.texts[:-1]) for step in (was, now))
    return shared_words(was.texts[-1], now.texts[-1]), shared_words(*ways)


@lru_cache(maxsize=65_536)
def shared_words(first: str, second: str) -> float:
    words = (re.findall(r"[^\W_]+", text)[:MAX_WORDS] for text in (first, second))
    return SequenceMatcher(None, next(words), next(words), autojunk=False).ratio()


def origins(step: CheckOrProgram) -> set[str]:
    """What a check is about, and what that was computed from."""
    names = assertions.subjects(step.statement)
    feeding = (each for name in names for each in step.test.assignments(name, step.statement))
    return names.union(*map(assertions.subjects, feeding))


def fingerprint(step: CheckOrProgram) -> tuple[str, ...]:
    """A statement with those that feed it, since many tests end in the same words."""
    names, near = assertions.subjects(step.statement), step.statement
    feeding = (each.text for name in names for each in step.test.assignments(name, near))
    return *step.texts, *sorted(feeding)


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
