"""A test's checks and programs: those in its source, joined with what its ledgers saw of them."""

import ast
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import cached_property
from typing import TypeVar

from dashboard.progress.effects import assertions
from dashboard.progress.effects.judging import is_executed
from dashboard.progress.effects.statements import Guard, SourceStatement, names_in
from dashboard.progress.effects.written import Chain, WrittenMethod
from dashboard.runs.models import Result
from runner import FAILING, MODES, Ledger
from runner.causes import FRAME, FRAMES
from runner.modes import OLD_IR_MODES
from runner.upstream.harnesses import PIR_KEYWORDS, PRIM_KEYWORDS, is_harness

Number = TypeVar("Number", int, float)

IN_PROGRAM = re.compile(r'File "[^"]*/paddle/(jit/|\w+/executor\.py)')


@dataclass(eq=False)
class CheckOrProgram:
    test: WrittenMethod
    chain: Chain
    is_check: bool  # or else a program
    reached: bool = False  # in this mode's run
    count: int = 0  # of sound checks, or of programs in this mode
    failed: bool = False  # or raised
    void: str = ""  # why the check could not have failed
    other_ir: bool = False  # the program ran, but not in this mode
    elements: int | None = None
    bound: float | None = None
    count_elsewhere: int = 0  # the most in any other mode

    @property
    def statement(self) -> SourceStatement:
        return self.chain[-1]

    @cached_property
    def texts(self) -> tuple[str, ...]:
        return tuple(each.text for each in self.chain)

    @cached_property
    def guards(self) -> list[Guard]:
        """With those of every call on the way, and the statements that feed their conditions."""
        found: list[Guard] = []
        for depth, statement in enumerate(self.chain):
            own = list(statement.guards)
            if assertions.only_fails(statement):  # its own `if` is the check, and no guard
                own = own[:-1]
            for guard in own:
                found += [guard, *self._feeding(guard, depth)]
            found += missing_keywords(statement)
        return found

    def _feeding(self, guard: Guard, depth: int) -> Iterator[Guard]:
        statement = self.chain[depth]
        names = names_in(guard.node.iter if isinstance(guard.node, ast.For) else guard.node)
        for name in sorted(names):
            for each in self.test.assignments(name, statement):
                conditions = [one.text for one in each.guards if one.kind == "if"]
                yield Guard(guard.kind, " ".join([each.text, *conditions]))
        parameters = {a.arg for a in statement.function.args.args} if statement.function else set()
        if depth and names & parameters - {"self"}:
            yield Guard(guard.kind, self.chain[depth - 1].text)

    def new_guards(self, earlier: "CheckOrProgram", *kinds: str) -> list[Guard]:
        known = {(guard.kind, guard.text) for guard in earlier.guards}
        return [g for g in self.guards if g.kind in kinds and (g.kind, g.text) not in known]

    @cached_property
    def loops(self) -> list[tuple[SourceStatement, ast.For]]:
        guards = ((statement, guard.node) for statement in self.chain for guard in statement.guards)
        return [(statement, node) for statement, node in guards if isinstance(node, ast.For)]

    @cached_property
    def listed_cases(self) -> int:
        """How often it runs, if its loops are over cases that are written out."""
        return math.prod(self._size(loop.iter, near) for near, loop in self.loops)

    def _size(self, items: ast.expr, near: SourceStatement) -> int:
        match items:
            case ast.List(values) | ast.Tuple(values) | ast.Set(values):
                return len(values)
            case ast.Dict(keys):
                return len(keys)
            case ast.Call(ast.Name("enumerate" | "zip"), [inner, *_]):
                return self._size(inner, near)
            case ast.Call(ast.Attribute(inner, "items" | "keys" | "values")):
                return self._size(inner, near)
        assigned = self.test.assignments(ast.unparse(items), near)
        value = getattr(assigned[0].node, "value", None) if len(assigned) == 1 else None
        return self._size(value, near) if isinstance(value, ast.List | ast.Tuple | ast.Dict) else 1


def missing_keywords(statement: SourceStatement) -> Iterator[Guard]:
    """A harness leaves a mode out unless a keyword asks for it."""
    if call := assertions.harness_call(statement):
        given = {k.arg for k in call.keywords if getattr(k.value, "value", True) is not False}
        for mode, keywords in (("pir", PIR_KEYWORDS), ("prim", PRIM_KEYWORDS)):
            if given.isdisjoint(keywords):
                yield Guard("left_out", mode)


@dataclass
class Course:
    """The steps of one result."""

    test: WrittenMethod
    result: Result
    other_modes: list[Result]  # of the same commit and variant
    steps: list[CheckOrProgram] = field(init=False)

    def __post_init__(self) -> None:
        self.ledger = ledger_of(self.result)
        self.steps = [CheckOrProgram(self.test, *written) for written in self.test.chains]
        self.written = list(self.steps)
        if self.ledger:
            self._read_own(self.ledger)
        for other in self.other_modes:
            self._read_other(ledger_of(other) or Ledger(), other.mode)
        if is_worth_naming(self.failure) and IN_PROGRAM.search(self._frames):
            self._step(self.failure, is_check=False).reached = True
        for step in self.written:
            step.reached |= is_inside(step.chain, self.failure)

    @property
    def is_whole(self) -> bool:
        """Whether the ledger shows all that the test does in this mode."""
        has_ended = self.result.outcome not in (*FAILING, "skip") and is_executed(self.result)
        return bool(has_ended and self.ledger and not self.ledger.partial)

    @cached_property
    def failure(self) -> Chain:
        """The statements that were running when it failed."""
        frames = FRAME.findall(self._frames)
        return self._chain((path, int(line)) for path, line, _ in frames if not is_harness(path))

    @property
    def _frames(self) -> str:
        """Without the stack in Paddle's own message, which is of where an operator was added."""
        block = FRAMES.search(self.result.traceback) if self.result.outcome in FAILING else None
        return block[0] if block else ""

    def _read_own(self, ledger: Ledger) -> None:
        has_passed = self.result.outcome not in FAILING
        for check in ledger.checks:
            is_bookkeeping = check.kind == "raise" and is_harness(check.file)
            if not is_bookkeeping and (chain := self._chain(check.stack)):
                step = self._step(chain, is_check=True)
                void = check.void or "swallowed" * (check.failed and has_passed)
                step.reached, step.void = True, step.void or void
                step.count += 0 if void else check.count
                step.failed |= check.failed
                step.elements = largest(step.elements, check.elements)
                step.bound = largest(step.bound, check.bound)
        for program in ledger.programs:
            if is_worth_naming(chain := self._chain(program.stack)):
                step = self._step(chain, is_check=False)
                is_own = is_in_mode(program.modes, self.result.mode)
                step.reached, step.other_ir = True, step.other_ir or not is_own
                step.count += program.count * is_own
                step.failed |= program.raised

    def _read_other(self, ledger: Ledger, mode: str) -> None:
        counts: Counter[CheckOrProgram] = Counter()
        for check in ledger.checks:
            if not check.void and (chain := self._chain(check.stack)):
                counts[step := self._step(chain, is_check=True)] += check.count
                if not step.reached:
                    step.elements = largest(step.elements, check.elements)
        for program in ledger.programs:
            if is_in_mode(program.modes, mode) and is_worth_naming(self._chain(program.stack)):
                counts[self._step(self._chain(program.stack), is_check=False)] += program.count
        for step, count in counts.items():
            if not assertions.harness_call(
                step.statement
            ):  # each mode's harness counts its own way
                step.count_elsewhere = max(step.count_elsewhere, count)
            step.count_elsewhere = step.count_elsewhere or 1

    def _chain(self, stack: Iterable[tuple[str, int]]) -> Chain:
        source = self.test.source
        found = (source.file(path).statement_at(n) for path, n in stack if path in source.files)
        # The code that SOT generates gives the line of its function's `def`.
        return tuple(dict.fromkeys(each for each in found if each and each.parts))

    def _step(self, chain: Chain, is_check: bool) -> CheckOrProgram:
        """A run's stack also has the frames of decorators and callbacks, which the source hides."""
        alike = [s for s in self.steps if s.is_check == is_check and s.statement is chain[-1]]
        fitting = [step for step in alike if is_inside(step.chain, chain)]
        if not fitting:
            self.steps.append(CheckOrProgram(self.test, chain, is_check))
        return max(fitting, key=lambda step: len(step.chain), default=self.steps[-1])


def ledger_of(result: Result) -> Ledger | None:
    return Ledger.model_validate(result.ledger) if result.ledger else None


def is_inside(chain: Chain, stack: Chain) -> bool:
    return all(statement in stack for statement in chain)


def is_in_mode(ran_in: list[str], mode: str) -> bool:
    """By IR alone. A program that raised before it began has no mode, and counts for any."""
    ir = mode if mode in OLD_IR_MODES else "pir"
    return ir in ran_in or not ran_in or mode not in MODES


def is_worth_naming(program: Chain) -> bool:
    """A harness's programs belong to its check, and a startup program computes no answer."""
    if not program or assertions.harness_call(program[-1]):
        return False
    return not re.search(r"\.run\([^,]*start[^,]*$", program[-1].text)


def largest(first: Number | None, second: Number | None) -> Number | None:
    return max((each for each in (first, second) if each is not None), default=None)
