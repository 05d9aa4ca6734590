"""Operators, ranked for one mode by the tests that they block or make differ."""

import re
from collections import Counter
from dataclasses import dataclass, field

from django.db.models import Count, F, Q

from dashboard.id_lists import id_list
from dashboard.keeping import kept
from dashboard.progress.failures.blockers import failures
from dashboard.progress.filtering.current_results import results_behind
from dashboard.progress.filtering.filter import Filter
from dashboard.runs.models import Cell, Explanation, OperatorSet, OperatorUse

# How a cause names an operator: as Paddle's errors do, or as the OpTest's own.
IN_CAUSE = re.compile(r"\boperator (?:pd_op\.)?(\w+)|\bpd_op\.(\w+)|\) (\w+)\(\): argument")


@dataclass
class Operator:
    name: str
    has_rule: bool | None = None  # for prim; None if that is not known
    tests: int = 0  # that run it in this mode
    blocks: set[int] = field(default_factory=set)  # the ids of the failing tests put down to it
    differs: set[int] = field(default_factory=set)  # of the other tests whose diff it causes

    @property
    def rank(self) -> tuple[int, int, int, str]:
        return -len(self.blocks) - len(self.differs), -len(self.blocks), -self.tests, self.name


@dataclass
class OperatorRanking:
    operators: list[Operator]
    unnamed: int  # failing tests that are put down to no operator


def plain_name(name: str) -> str:
    return name.lower().removeprefix("pd_op.").rstrip("_")


def rank(chosen: Filter) -> OperatorRanking:
    """The filter must have a mode."""
    operators, explained = in_use(chosen), explained_operators(chosen)

    def named(name: str) -> Operator:
        return operators.setdefault(plain_name(name), Operator(plain_name(name)))

    failing = blame(chosen, explained)
    for name, tests in failing.items():
        if name:
            named(name).blocks = tests
    all_failing = set[int]().union(*failing.values())
    for test, own in differing(chosen):
        if own and test not in explained and test not in all_failing:
            named(own).differs.add(test)
    for test in explained.keys() - all_failing:
        named(explained[test]).differs.add(test)
    blamed = {test for operator in operators.values() for test in operator.blocks}
    return OperatorRanking(
        sorted(operators.values(), key=lambda each: each.rank), len(all_failing - blamed)
    )


@kept()
def differing(chosen: Filter) -> list[tuple[int, str]]:
    """The tests whose values differ between modes, each with its own operator, if it has one."""
    results = results_behind(chosen).filter(across_finding="diff")
    return list(results.values_list("test", "operator"))


def blocking(chosen: Filter) -> list[Operator]:
    """The operators that block most, first. It is quick, and leaves out their other figures."""
    failing = blame(chosen, explained_operators(chosen))
    found = (Operator(name, blocks=tests) for name, tests in failing.items() if name)
    return sorted(found, key=lambda each: each.rank)


def blame(chosen: Filter, explained: dict[int, str]) -> dict[str, set[int]]:
    """The failing tests, by the operator that they are put down to, or under "" if none."""
    rows = failures(chosen).values_list("test", "cause", "operator")
    said = {cause: named_in(cause) for cause in {row[1] for row in rows}}
    seen = OperatorSet.seen_among(set(said.values()) - {""})
    found: dict[str, set[int]] = {}
    for test, cause, own in rows:
        name = explained.get(test) or (said[cause] if said[cause] in seen else own)
        found.setdefault(plain_name(name), set()).add(test)
    return found


def named_in(cause: str) -> str:
    match = IN_CAUSE.search(cause)
    return plain_name("".join(match.groups(""))) if match else ""


def in_use(chosen: Filter) -> dict[str, Operator]:
    operators: dict[str, Operator] = {}
    for word, count in count_words(chosen).items():
        ((name, has_rule),) = OperatorSet.parse(word).items()
        operator = operators.setdefault(name, Operator(name))
        operator.tests += count
        if has_rule is not None:
            operator.has_rule = operator.has_rule or has_rule
    return operators


@kept()
def count_words(chosen: Filter) -> Counter[str]:
    """The tests that hold each operator, by its word in an OperatorSet."""
    uses = OperatorUse.objects.filter(mode=chosen.mode, test__in=chosen.cells().values("test"))
    counts = dict(uses.values_list("operators").annotate(Count("id")).order_by())
    alike: dict[int, list[str]] = {}  # the sets that so many tests have, to be counted at once
    for number, text in OperatorSet.objects.values_list("id", "text") if counts else ():
        if count := counts.get(number):
            alike.setdefault(count, []).append(text)
    words: Counter[str] = Counter()
    for count, texts in alike.items():
        words.update({word: n * count for word, n in Counter("".join(texts).split()).items()})
    return words


def explained_operators(chosen: Filter) -> dict[int, str]:
    """By test, the operator of its latest explanation, unless its file has changed since."""
    explanations = Explanation.objects.filter(
        mode=chosen.mode,
        job__run__environment__platform=chosen.platform,
        job__run__environment__python_base="",
        job__run__untrusted=False,
        job__blob=F("test__file__blob"),
    )
    latest = {row[:2]: row[2] for row in explanations.values_list("test", "variant", "operator")}
    named = {test: operator for (test, _), operator in latest.items() if operator}
    # A test that now raises or crashes has another trouble than the one that was explained.
    still = Q(result__outcome="fail") | Q(result__across_finding="diff")
    explained = Cell.objects.filter(
        platform=chosen.platform, mode=chosen.mode, test__in=id_list(named)
    )
    own = explained.filter(still).values_list("id", flat=True)
    cells = chosen.cells().filter(id__in=id_list(own))
    return {test: named[test] for test in cells.values_list("test", flat=True) if test in named}
