"""What has been seen of the case that is running."""

from __future__ import annotations

from collections import Counter, deque
from dataclasses import dataclass, field
from typing import Any, Dict, List, Tuple

from .ledger import Ledger
from .notes import Note, note
from .worst_comparisons import WorstComparisons

# Why a check could not have failed its test.
VOID = {
    "swallowed": note("check_swallowed"),
    "in_thread": note("check_in_thread"),
    "itself": note("check_of_itself"),
    "nothing": note("check_of_nothing"),
    "value_as_message": note("value_as_message"),
    "constant": note("check_constant"),
}


@dataclass
class Trace:
    """What the case has computed."""

    on: bool = False
    calls: dict[str, Any] = field(default_factory=dict)
    seen: Counter[str] = field(default_factory=Counter)
    values: int = 0
    room: int = 65_536  # elements
    partial: bool = False
    output: str = ""  # what an OpTest's check is of, where its harness does not say

    def report(self) -> dict[str, Any]:
        return {"calls": self.calls, "partial": self.partial} if self.calls else {}


Batch = Tuple[Dict[str, Any], List[Any]]  # a call site, and its checks that are not yet measured


@dataclass
class Scalars:
    """Checks of one number against another, which a loop can make by the thousand."""

    measured: int = 0
    batches: dict[Any, Batch] = field(default_factory=dict)


@dataclass
class Evidence:
    ran: set[str] = field(default_factory=set)
    built: set[str] = field(default_factory=set)
    # Modes in which to_static ran a program. An empty one is reported, but is no evidence.
    called: set[str] = field(default_factory=set)
    asked: bool = False
    # The stages, "prim" and "cinn", that were reached, and those that changed a program.
    reached: set[str] = field(default_factory=set)
    changed: set[str] = field(default_factory=set)
    # to_static builds a backward program that the test may never run.
    backward_decomposed: bool = False
    counts: dict[str, int] = field(default_factory=dict)  # kernels, graph breaks and fallbacks
    # For a user's mode, by "ran" or "built" and the IR: the flags that had lost their values.
    # It is empty once any program has had them all.
    changed_flags: dict[tuple[str, str], list[str]] = field(default_factory=dict)
    running: str = ""  # the IR of the program that is being run
    fresh_stages: set[str] = field(default_factory=set)  # that changed a program not yet run
    # The modes of programs that ran to their end, that returned anything, and that gave numbers.
    finished: set[str] = field(default_factory=set)
    fetched: set[str] = field(default_factory=set)
    answered: set[str] = field(default_factory=set)
    compared_by_harness: set[str] = field(default_factory=set)  # modes whose answers OpTest checked
    wrong_mode: str = ""  # whose answers are to be made wrong
    has_raised: bool = False  # the last program raised, and the test has not asserted that
    fell_back: bool = False  # the test went on to another program after such an error
    operators: dict[str, bool | None] = field(default_factory=dict)  # whether each has a rule
    programs_read: set[int] = field(default_factory=set)  # for their operators, by id
    assertions: int = 0
    sound_checks: int = 0  # assertions that held, and that could have failed the test
    ledger: Ledger = field(default_factory=Ledger)
    # What np.allclose and its kin have compared since the last assertion, with their frames' ids.
    predicates: deque[Any] = field(default_factory=lambda: deque(maxlen=64))
    comparisons: WorstComparisons = field(default_factory=WorstComparisons)
    scalars: Scalars = field(default_factory=Scalars)
    trace: Trace = field(default_factory=Trace)
    lenient: bool = False  # checks that only miss their tolerance are let through
    bf16: bool = False  # its uint16 arrays hold bfloat16
    decoded_bf16: deque[Any] = field(default_factory=lambda: deque(maxlen=16))
    inapplicable: Note = ""
    waived: Note = ""

    def observed(self) -> set[str]:
        return self.at_work() | self.called

    def at_work(self) -> set[str]:
        modes = set(self.ran or self.built)
        return modes | self.changed if "pir" in modes else modes

    def why_inapplicable(self, mode: str) -> Note:
        at_work = self.at_work()
        if mode in at_work:
            return ""
        if mode in self.reached and "pir" in at_work:
            return note("nothing_to_decompose") if mode == "prim" else note("nothing_to_compile")
        return self.inapplicable

    def proof(self, mode: str) -> str:
        if mode not in self.at_work() or self._changed_flags(mode):
            return "unexercised"
        if self.has_raised or self.fell_back:  # its checks may have seen only a fallback's answer
            return "unchecked" if _ir_of(mode) in self.finished else "unexercised"
        return "proven" if self.sound_checks else "unchecked"

    def value_check(self, mode: str) -> str:
        """As far as this one execution tells. Empty if wrong answers have to be tried."""
        proof = self.proof(mode)
        if proof == "unexercised":
            return "no_program"
        if mode in self.answered:
            return "checked" if mode in self.compared_by_harness and proof == "proven" else ""
        # It may read a program's results from the scope, where they cannot be made wrong.
        is_unseen = _ir_of(mode) in self.finished and mode not in self.fetched
        return "unknown" if is_unseen and self.comparisons.any() else "no_values"

    def remark(self, mode: str) -> Note:
        if mode in self.called - self.at_work():
            return note("empty_program")
        if mode in self.at_work() and (self.has_raised or self.fell_back):
            return note("error_caught")
        if self.proof(mode) == "unchecked" and self.ledger.first_void_reason():
            return VOID[self.ledger.first_void_reason()]
        if mode in self.at_work() and self.changed_flags and not self.waived:
            names = ", ".join(self._changed_flags(mode))
            return note("flags_changed", names=names) if names else note("flags_were_set")
        return self.waived

    def _changed_flags(self, mode: str) -> list[str]:
        return self.changed_flags.get(("ran" if self.ran else "built", _ir_of(mode)), [])


def _ir_of(mode: str) -> str:
    return mode if mode in ("legacy", "pt") else "pir"


current = Evidence()


def begin() -> Evidence:
    global current
    current = Evidence()
    return current
