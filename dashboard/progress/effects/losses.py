"""The checks and programs that a test had in a mode at the base, and lacks at the head."""

import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from difflib import SequenceMatcher
from functools import cached_property, lru_cache

from dashboard.progress.effects import assertions, wordings
from dashboard.progress.effects.statements import Guard
from dashboard.progress.effects.steps import CheckOrProgram, Course
from dashboard.progress.effects.verdicts import Effect
from dashboard.progress.effects.weakening import (
    VOID,
    Loss,
    Weakening,
    drops_values,
    own_statement,
    quote,
    quoted,
)
from runner.modes import OLD_IR_MODES

ALIKE = 0.6  # how alike two statements must be for one to count as an edit of the other
CONDITIONS = ("if", "loop", "catch")
MAX_WORDS = 60


@dataclass
class Losses:
    base: Course
    head: Course
    new_tests: Iterable[Course] = ()  # of its class. They are read only if something is lost.

    def __post_init__(self) -> None:
        self.mode = self.head.result.mode
        self.weakening = Weakening(self.base, self.head)
        self.away = self.weakening.away
        if not self.head.ledger or self.head.ledger.partial:  # so only its source can be read
            for step in self.head.steps:
                step.count = step.count or step.listed_cases
        # How many more of the base's steps each step of the head can stand for.
        self.room = {step: step.count for step in self.head.steps if step.count}

    def __iter__(self) -> Iterator[Loss]:
        unmatched = []
        for was in filter(self.is_expected, self.base.steps):
            if now := next((s for s in self.candidates(was) if s.texts == was.texts), None):
                yield from self.weakening.of(was, now, now.count)
                self.room[now] = now.count - was.count if self.base.is_whole else 0
            else:
                unmatched.append(was)
        unmatched = [s for s in unmatched if not (self.is_as_idle_as_before(s) or self.is_recut(s))]
        effect = Effect.OPTED_OUT  # of a lost program, unless it went with a check
        for was in sorted(unmatched, key=lambda s: (not s.is_check, self.is_rewritten(s))):
            if now := self.successor(was):
                count = self.take(was, now)
                yield from self.weakening.of(was, now, count)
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
        wanted, taken = max(self.weakening.usual_count(was), 1), 0
        for step in dict.fromkeys([now, *self.candidates(was)]):
            if step is now or self.is_related(was, step) and self.is_new(step):
                share = min(self.room[step], wanted - taken)
                self.room[step] -= share
                taken += share
        return taken

    def is_new(self, step: CheckOrProgram) -> bool:
        return all(each.texts != step.texts for each in self.base.steps)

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
