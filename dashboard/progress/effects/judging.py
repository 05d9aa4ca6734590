"""What a change did to one test in one mode. Nothing here touches the database."""

import posixpath
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass, field, replace
from typing import Literal, NamedTuple

from dashboard.grouping import grouped
from dashboard.progress.effects import wordings
from dashboard.progress.effects.verdicts import Effect, Verdict
from dashboard.runs.models import Result
from dashboard.runs.results import reasons, tolerances
from dashboard.runs.results.deciding import decide
from dashboard.runs.states import State
from runner import FAILING, Comparison
from runner.messages import sentences

MAX_REASONS = 4
DEPENDS_ON_BUILD = {
    Effect.NEW_FAILURE,
    Effect.SKIPPED,
    Effect.OPTED_OUT,
    Effect.UNCHECKED,
    Effect.ENABLED,
    Effect.FIXED,
}
# Keys that match a comparison at the base with one at the head, from the surest to the loosest.
PAIRINGS: list[Callable[[Comparison], str]] = [
    lambda each: each.site,
    lambda each: each.site.partition(": ")[2] or each.site,
    lambda each: f"{posixpath.basename(each.file)} {each.check == 'gradient'}",
]


@dataclass(frozen=True)
class TestAtCommit:
    """A test in a mode, at the base or at the head."""

    kind: Literal["ran", "absent", "unknown", "import_error"]
    why: str = ""  # why it is unknown, or fails to import
    state: str = ""
    result: Result | None = None  # the one that explains the state
    traceback: str = ""
    variants: dict[str, Result] = field(default_factory=dict)  # each variant's latest result

    @property
    def enabled(self) -> set[str]:
        return {variant for variant, result in self.variants.items() if result.enabled}

    @property
    def fails(self) -> bool:
        return self.state in (State.BROKEN, State.BLOCKED)

    @property
    def broken(self) -> set[str]:
        return {name for name in self.enabled if self.variants[name].outcome in FAILING}


def by_mode(results: list[Result]) -> dict[str, TestAtCommit]:
    """One test's results at a commit in an environment, oldest first."""
    # Base and head both run with seed 0, so a result with that seed stands for its variant.
    seed_0_last = sorted(results, key=lambda result: result.seed == 0)
    return {
        mode: TestAtCommit(
            "ran",
            state=decision.state,
            result=decision.result,
            traceback=decision.result.traceback,
            variants={result.variant: result for result in seed_0_last if result.mode == mode},
        )
        for mode, decision in decide(results).items()
    }


@dataclass(frozen=True)
class SourceFacts:
    """What the source says about a test."""

    # The checks and programs that a result of the base had, and one of the head lacks.
    losses: Callable[[Result, Result], Iterable[tuple[Effect | None, str]]] = lambda old, new: ()
    loosened: str = ""
    turned_off: str = ""  # how its whole file was turned off


class Judgement(NamedTuple):
    change: Effect
    verdict: Verdict
    detail: str = ""


def judge(base: TestAtCommit, head: TestAtCommit, source: SourceFacts) -> Judgement:
    if head.kind == "absent":
        return Judgement(Effect.REMOVED, Verdict.NEEDS_REVIEW, wordings.GONE())
    if head.state == State.FLAKY:
        verdict = Verdict.INCOMPLETE if head.enabled else Verdict.SUCCESS
        return Judgement(Effect.FLAKY, verdict, explain(head))
    left_harness = len(base.enabled) > 1 and head.enabled == {""}
    base, head = with_variants_of(base, head), with_variants_of(head, base)
    weaker = list(weakenings(base, head, source))
    if left_harness:
        variants = ", ".join(sorted(base.enabled))
        weaker.append((Effect.OPTED_OUT, wordings.RUNS_ONCE(variants=variants)))
    change, verdict, detail = outcome_change(base, head) or pass_change(base, head, weaker)
    others = list(dict.fromkeys(sentence for _, sentence in weaker if sentence != detail))
    if len(others) > MAX_REASONS:
        others[MAX_REASONS - 1 :] = [wordings.MORE_LOSSES(number=len(others) - MAX_REASONS + 1)]
    if change != Effect.ENABLED and base.kind == "ran" and head.enabled and not base.enabled:
        others.append(wordings.NEWLY_ENABLES())
    if weaker and verdict == Verdict.SUCCESS:
        verdict = Verdict.NEEDS_REVIEW
    return Judgement(change, verdict, sentences(detail, *others))


def with_variants_of(test: TestAtCommit, other: TestAtCommit) -> TestAtCommit:
    """Where a test joins or leaves Dy2St's harness, its one result stands for every variant."""
    if test.variants.keys() != {""} or not other.variants:
        return test
    return replace(test, variants=dict.fromkeys(other.variants, test.variants[""]))


def not_blamed(judgement: Judgement) -> Judgement:
    """The judgement where the two builds differ by more than the change."""
    if judgement.change not in DEPENDS_ON_BUILD:
        return judgement
    detail = sentences(judgement.detail, wordings.NOT_BLAMED())
    return Judgement(Effect.UNKNOWN, Verdict.INCOMPLETE, detail)


def explain(test: TestAtCommit) -> str:
    if test.kind == "import_error":
        return wordings.FILE_FAILS_TO_IMPORT(cause=test.why)
    return reasons.explain(test.state, test.result) if test.result else test.why


def outcome_change(base: TestAtCommit, head: TestAtCommit) -> Judgement | None:
    """The judgement of a test that fails, is new, or lacks a result. None for any other."""
    if head.kind == "import_error" and base.kind in ("ran", "absent"):  # whatever its tests did
        return Judgement(Effect.NEW_FAILURE, Verdict.FAILURE, explain(head))
    fails, counts = head.fails or head.kind == "import_error", bool(head.enabled)
    if base.state == State.FLAKY:
        in_doubt = (fails and counts) or head.kind == "unknown"
        verdict = Verdict.INCOMPLETE if in_doubt else Verdict.SUCCESS
        return Judgement(Effect.FLAKY, verdict, wordings.FLAKY_AT_BASE(head=explain(head)))
    if head.kind == "unknown":
        detail = sentences(wordings.NO_HEAD_RESULT(), head.why)
        return Judgement(Effect.UNKNOWN, Verdict.INCOMPLETE, detail)
    only_one_could_run = base.kind == head.kind == "ran" and (
        (base.state == State.UNAVAILABLE) != (head.state == State.UNAVAILABLE)
    )
    if base.kind == "unknown" or (fails and base.kind == "import_error") or only_one_could_run:
        detail = wordings.NO_BASELINE(base=explain(base), head=explain(head))
        return Judgement(Effect.UNKNOWN, Verdict.INCOMPLETE, detail)
    if not fails and base.kind == "absent":
        return Judgement(Effect.ADDED, Verdict.SUCCESS, explain(head))
    if not fails:
        return None
    if base.fails and not head.broken - base.broken:
        return Judgement(Effect.STILL_FAILING, Verdict.SUCCESS, explain(head))
    verdict = Verdict.FAILURE if counts else Verdict.SUCCESS
    return Judgement(Effect.NEW_FAILURE, verdict, explain(head))


def pass_change(
    base: TestAtCommit, head: TestAtCommit, weaker: list[tuple[Effect | None, str]]
) -> Judgement:
    if named := [(change, sentence) for change, sentence in weaker if change]:
        change, detail = min(named, key=lambda pair: list(Effect).index(pair[0]))
        return Judgement(change, Verdict.NEEDS_REVIEW, detail)
    if head.enabled - base.enabled and base.kind == "ran" or starts_to_run(base, head):
        return Judgement(Effect.ENABLED, Verdict.SUCCESS, explain(head))
    if (base.fails or base.kind == "import_error") and head.result and is_fix(head.result):
        return Judgement(Effect.FIXED, Verdict.SUCCESS, explain(head))
    return Judgement(Effect.LOOSENED if weaker else Effect.UNCHANGED, Verdict.SUCCESS)


def is_fix(result: Result) -> bool:
    """A pass on the other IR mends nothing in this mode. A test with no program has no mode."""
    has_mode = result.observed or result.asked
    return is_executed(result) and not (result.proof == "unexercised" and has_mode)


def is_executed(result: Result) -> bool:
    return result.outcome == "pass" or bool(result.assertions)


def saw_mode(result: Result) -> bool:
    return result.proof in ("proven", "unchecked")


def starts_to_run(base: TestAtCommit, head: TestAtCommit) -> bool:
    if not (base.result and head.result and head.enabled) or base.fails:
        return False
    return saw_mode(head.result) and not saw_mode(base.result)


def weakenings(
    base: TestAtCommit, head: TestAtCommit, source: SourceFacts
) -> Iterator[tuple[Effect | None, str]]:
    """Each way in which checking got weaker. The effect is None if the test passes without it."""
    if base.kind == "import_error" and head.kind == "ran":
        never_ran = Result(outcome="error", traceback="", comparisons=[], enabled=True)
        for new in (each for each in head.variants.values() if each.outcome == "pass"):
            never_ran.mode, never_ran.variant = new.mode, new.variant
            yield from source.losses(never_ran, new)
    if not base.kind == head.kind == "ran":
        return
    found: list[tuple[Effect | None, str]] = []
    if source.turned_off:
        effect = Effect.SKIPPED if head.state == State.SKIPPED else Effect.OPTED_OUT
        found += [(effect, source.turned_off)] if base.enabled else []
    elif lost := base.enabled - head.enabled:
        partly = wordings.VARIANTS_DROPPED(variants=", ".join(sorted(lost)))
        found.append((Effect.OPTED_OUT, partly if head.enabled else wordings.MODE_DROPPED()))
    counted = head.enabled or head.variants
    for name in sorted(base.variants.keys() & counted):
        found += variant_weakenings(base.variants[name], head.variants[name], source)
    yield from dict.fromkeys(found)


def variant_weakenings(
    old: Result, new: Result, source: SourceFacts
) -> Iterator[tuple[Effect | None, str]]:
    failed = old.outcome in FAILING
    if new.outcome == "skip" and (failed or old.outcome == "pass"):
        yield Effect.SKIPPED, reasons.describe(new)
    if new.outcome not in ("pass", "not_applicable"):
        return
    emptied = not new.assertions and (old.assertions or old.outcome == "fail")
    if left_the_mode(old, new) and not (emptied and new.outcome == "pass" and not new.observed):
        yield Effect.OPTED_OUT, reasons.describe(new)
    if not is_executed(new):
        return
    losses = [*source.losses(old, new), *loosenings(old, new, source)]
    yield from losses
    if emptied and not any(effect == Effect.UNCHECKED for effect, _ in losses):
        yield Effect.UNCHECKED, wordings.NO_ASSERTIONS()
    elif not losses and saw_mode(new) and new.checks_values is False and checked_values(old):
        yield Effect.UNCHECKED, wordings.NO_LONGER_CHECKS_VALUES()


def left_the_mode(old: Result, new: Result) -> bool:
    if saw_mode(new) or new.variant == "sot_mgs10" and not new.observed:  # which may run eagerly
        return False
    went_elsewhere = not {*new.observed} <= {*old.observed}
    if old.outcome not in FAILING:
        return saw_mode(old) and (old.enabled or went_elsewhere)
    if new.outcome == "not_applicable":
        return old.mode in old.observed or not is_executed(new)
    if old.observed and old.mode not in old.observed and not went_elsewhere:
        return False  # it was on the other IR all along
    if old.outcome == "fail" and not (old.observed or new.observed):
        return False  # the check that failed was of no program
    # It may have failed before any program could be seen.
    return bool(old.asked or old.observed or new.asked or new.observed)


def checked_values(old: Result) -> bool:
    """A failure on numbers that came straight after a program of the mode shows that too."""
    checks = old.ledger["checks"] if old.ledger and old.outcome == "fail" else []
    caught = any(each["failed"] and old.mode in each["after"] for each in checks)
    is_numeric = any(each["max_abs_diff"] and not each["passed"] for each in old.comparisons)
    return bool(old.checks_values or caught and is_numeric and not old.variant.startswith("sot"))


def loosenings(
    old: Result, new: Result, source: SourceFacts
) -> Iterator[tuple[Effect | None, str]]:
    pairs = paired(old.by_call_site(), new.by_call_site())
    grown = [(was, now) for was, now in pairs if now.atol > was.atol or now.rtol > was.rtol]
    rescues = list(filter(None, (rescue(was, now) for was, now in grown)))
    if rescues:
        yield Effect.LOOSENED, wordings.RESCUED(growth=rescues[0])
    elif grown:
        was, now = grown[0]
        yield None, wordings.NEEDLESS_GROWTH(growth=tolerances.growth(now, was.atol, was.rtol))
    elif source.loosened:  # in an assertion whose difference is not measured
        effect = Effect.LOOSENED if old.outcome == "fail" else None
        yield effect, wordings.TOLERANCE_GREW(edit=source.loosened)


def rescue(was: Comparison, now: Comparison) -> str:
    """What grew, if the comparison passes only because of it."""
    before, after = (tolerances.severity(each.max_abs_diff) for each in (was, now))
    if not was.passed and after >= before:
        return tolerances.growth(now, was.atol, was.rtol)
    return tolerances.rescue(now, was.atol, was.rtol)


def paired(
    old: dict[str, Comparison], new: dict[str, Comparison]
) -> list[tuple[Comparison, Comparison]]:
    """Match comparisons by call site, then by operands and, if those were edited, by order."""
    olds, news = (sorted(found.values(), key=lambda each: each.place) for found in (old, new))
    pairs = []
    for key in PAIRINGS:
        waiting = grouped(olds, key)
        found = [(waiting[key(now)].pop(0), now) for now in news if waiting.get(key(now))]
        olds = [each for each in olds if all(each is not was for was, _ in found)]
        news = [each for each in news if all(each is not now for _, now in found)]
        pairs += found
    return pairs
