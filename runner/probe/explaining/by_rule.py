"""pir against prim: decomposing one kind of operator alone gives its share of the diff."""

from __future__ import annotations

import math
import traceback
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Dict, Iterator

import numpy as np

from .. import diffs, programs, switches
from . import graphs, isolating
from .capture import Call, Recorder
from .replay import BACKWARD, FORWARD, OUTPUT, Key, Rebuilt, gradient_name

Diffs = Dict[Key, float]  # only of the values that differ, in the order of the program
MAX_TEXT = 60_000  # characters of a program


def findings(recorder: Recorder) -> Iterator[dict[str, Any]]:
    calls = [call for call in recorder.calls if call.is_pir]
    calls = [c for c in calls if c.lists is not None or any(v.with_prim for v in c.vjps)]
    with switches.in_ir("pir"):
        yield {"replayed": 0}
        inquiries, failures = [], []
        for call in calls:
            try:
                inquiries.append(Inquiry(call))
            except RuleRaises as error:
                suspect = {"operator": error.args[0]}
                raising = {**suspect, "cause": error.args[1]}
                yield {"first": suspect, "main": suspect, "raising": raising, "done": True}
                return
            except Exception as error:
                traceback.print_exc()
                failures.append(last_line(error))
        found = {"replayed": len(inquiries), "failures": failures, "partial": recorder.is_partial}
        differing = [inquiry for inquiry in inquiries if inquiry.together]
        if not differing:
            yield {**found, "done": True}
            return
        worst = max(differing, key=lambda inquiry: severity(final_diff(inquiry.together)))
        first, main = differing[0].first_rule(), worst.main_rule()
        shown = worst if main else differing[0]
        found["output_diff"] = final_diff(worst.together)
        found["shares"] = {rule: final_diff(alone) for rule, alone in worst.alone.items() if alone}
        found["first"] = first and differing[0].describe(first)
        found["main"] = main and worst.describe(main)
        found["before"], found["after"] = shown.texts
        yield {**found, "done": True}
        if (rule := main or first) and (key := shown.own_value(rule)):
            yield {**found, "done": True, "alone": isolating.isolate(shown.call, key)}


class RuleRaises(Exception):
    """Its arguments are the rule and the error."""


@dataclass
class Inquiry:
    """It takes one run for each kind of operator, however many of them the program has."""

    call: Call

    def __post_init__(self) -> None:
        plain = Rebuilt(self.call, set())
        before, order, arrays = str(plain.program), plain.in_order(), plain.run()
        self.wanted = {key: arrays[key] for key in order}
        self.ops = list(self.call.program.global_block().ops)
        if self._diffs(Rebuilt(self.call, set())):
            raise ValueError("it does not compute the same twice")
        inner = (each for op in self.ops for each in graphs.nested(op))
        self.rules = {op.name() for op in inner if programs.has_rule(op)}
        try:
            decomposed = Rebuilt(self.call, None)
            self.texts = before[:MAX_TEXT], str(decomposed.program)[:MAX_TEXT]
            self.together = self._diffs(decomposed)
        except Exception:
            for rule in sorted(self.rules | plain.gradient_rules):
                self._diffs_alone(rule)
            raise
        self.rules |= decomposed.gradient_rules

    @cached_property
    def alone(self) -> dict[str, Diffs]:
        return {rule: self._diffs_alone(rule) for rule in sorted(self.rules)}

    def first_rule(self) -> str | None:
        key = next(iter(self.together))
        return largest({rule: alone.get(key, 0) for rule, alone in self.alone.items()})

    def main_rule(self) -> str | None:
        shares = {rule: final_diff(alone) for rule, alone in self.alone.items()}
        return largest(shares) if final_diff(self.together) else None

    def own_value(self, rule: str) -> Key | None:
        """The first value that the rule alone changes, if the rule's own operator makes it."""
        stage, index, _ = key = next(iter(self.alone[rule]))
        if stage == OUTPUT:
            return None
        op = self.ops[index]
        return key if rule == (op.name() if stage == FORWARD else gradient_name(op)) else None

    def describe(self, rule: str) -> dict[str, Any]:
        stage, index, _ = key = next(iter(self.alone[rule]))
        # The value may only follow from the operator: it is control flow's, or a gradient.
        around = (
            self.ops[index : index + 1] if stage == FORWARD or self.own_value(rule) else self.ops
        )
        inner = (each for op in around for each in graphs.nested(op))
        named = [op for op in inner if rule in (op.name(), gradient_name(op))]
        own = [k for k in self.alone[rule] if k[:2] == key[:2]]
        return {
            "operator": rule,
            "backward": stage == BACKWARD or key[::2] == (OUTPUT, 1),
            "index": index if self.own_value(rule) else None,
            "diff": max((self.alone[rule][k] for k in own), key=severity)
            if self.own_value(rule)
            else None,
            "line": graphs.source_line(named[0]) if len(named) == 1 else "",
        }

    def _diffs_alone(self, rule: str) -> Diffs:
        try:
            return self._diffs(Rebuilt(self.call, {rule}))
        except Exception as error:
            raise RuleRaises(rule, last_line(error)) from None

    def _diffs(self, rebuilt: Rebuilt) -> Diffs:
        arrays = rebuilt.run()
        pairs = ((key, self.wanted[key], arrays[key]) for key in self.wanted if key in arrays)
        return {key: diff for key, wanted, got in pairs if (diff := max_abs_diff(wanted, got))}


def max_abs_diff(wanted: Any, got: Any) -> float:
    """Infinite for another shape. A NaN agrees only with a NaN."""
    if wanted.shape != got.shape:
        return math.inf
    wanted, got = (diffs.decode_bf16(a) if a.dtype == np.uint16 else a for a in (wanted, got))
    differs = (wanted != got) & ~((wanted != wanted) & (got != got))
    wide = np.result_type(wanted, got, np.float64)
    gaps = np.abs(wanted[differs].astype(wide) - got[differs].astype(wide))
    return float(gaps.max(initial=0))


def severity(diff: float) -> tuple[bool, float]:
    return (True, 0) if math.isnan(diff) else (False, diff)


def final_diff(found: Diffs) -> float:
    return max((diff for key, diff in found.items() if key[0] == OUTPUT), key=severity, default=0.0)


def largest(by_rule: dict[str, float]) -> str | None:
    return max(filter(by_rule.get, by_rule), key=lambda rule: severity(by_rule[rule]), default=None)


def last_line(error: Exception) -> str:
    lines = [line.strip() for line in str(error).splitlines() if line.strip()]
    return next(
        (line for line in lines if "Error" in line[:40]), lines[-1] if lines else repr(error)
    )[:300]
