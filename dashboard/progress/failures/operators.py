"""Operators, ranked for one mode by the tests that they block or make differ."""

import re
from dataclasses import dataclass, field

from django.db.models import Count, F, Q

from dashboard.progress.failures.blockers import failures
from dashboard.progress.filtering.filter import Filter
from dashboard.runs.models import Explanation, OperatorSet, OperatorUse
from dashboard.runs.states import FAILED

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
    operators = in_use(chosen)

    def named(name: str) -> Operator:
        return operators.setdefault(plain_name(name), Operator(plain_name(name)))

    explained = explained_operators(chosen)
    rows = failures(chosen).values_list("test", "cause", "operator")
    causes = {cause: named_in(cause) for cause in {row[1] for row in rows}}
    for test, cause, own in rows:
        said = causes[cause] if causes[cause] in operators else ""
        if name := explained.get(test) or said or own:
            named(name).blocks.add(test)
    failing = {row[0] for row in rows}
    differing = chosen.cells().exclude(state__in=FAILED).filter(result__across_finding="diff")
    for test, own in differing.values_list("test", "result__operator"):
        if test not in explained and own:
            named(own).differs.add(test)
    for test in explained.keys() - failing:
        named(explained[test]).differs.add(test)
    blamed = {test for operator in operators.values() for test in operator.blocks}
    return OperatorRanking(
        sorted(operators.values(), key=lambda each: each.rank), len(failing - blamed)
    )


def named_in(cause: str) -> str:
    match = IN_CAUSE.search(cause)
    return plain_name("".join(match.groups(""))) if match else ""


def in_use(chosen: Filter) -> dict[str, Operator]:
    uses = OperatorUse.objects.filter(mode=chosen.mode, test__in=chosen.cells().values("test"))
    counts = dict(uses.values_list("operators").annotate(Count("id")).order_by())
    words: dict[str, int] = {}
    for number, text in OperatorSet.objects.values_list("id", "text") if counts else ():
        if count := counts.get(number):
            for word in text.split():
                words[word] = words.get(word, 0) + count
    operators: dict[str, Operator] = {}
    for word, count in words.items():
        ((name, has_rule),) = OperatorSet.parse(word).items()
        operator = operators.setdefault(name, Operator(name))
        operator.tests += count
        if has_rule is not None:
            operator.has_rule = operator.has_rule or has_rule
    return operators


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
    cells = chosen.cells().filter(still, test__in=explanations.values("test"))
    return {test: named[test] for test in cells.values_list("test", flat=True) if test in named}
