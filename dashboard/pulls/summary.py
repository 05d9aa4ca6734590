"""The one sentence that explains a check's verdict."""

from collections.abc import Iterable, Mapping

from dashboard.grouping import grouped
from dashboard.progress.effects.verdicts import Effect, Verdict
from dashboard.pulls import wordings
from dashboard.pulls.models import Finding
from dashboard.runs.states import State
from runner.messages import Wording, listing, sentences

WEAKENINGS = {
    Effect.REMOVED: wordings.TESTS_REMOVED,
    Effect.SKIPPED: wordings.TESTS_SKIPPED,
    Effect.OPTED_OUT: wordings.TESTS_OPTED_OUT,
    Effect.UNCHECKED: wordings.TESTS_UNCHECKED,
    Effect.LOOSENED: wordings.TESTS_LOOSENED,
}
NEWS = {
    Effect.ENABLED: wordings.ENABLED,
    Effect.FIXED: wordings.FIXED,
    Effect.ADDED: wordings.ADDED,
    Effect.STILL_FAILING: wordings.STILL_FAILING,
    Effect.NEW_FAILURE: wordings.NEWLY_BLOCKED,
}


def verdict_sentence(verdict: Verdict, findings: list[Finding], gaps: list[tuple[str, str]]) -> str:
    """The sentence holds no name from the pull request, so it is safe wherever it is shown."""
    deciding = [finding for finding in findings if finding.verdict == verdict]
    if verdict == Verdict.FAILURE:
        return failure_sentence(deciding)
    if verdict == Verdict.INCOMPLETE:
        return gaps[0][0] if gaps else counted(wordings.EFFECT_UNKNOWN, deciding)
    if verdict == Verdict.NEEDS_REVIEW:
        parts = by_effect(WEAKENINGS, deciding)
        return wordings.WEAKER(parts=listing(parts) or wordings.OTHER_WEAKENING())
    return success_sentence(findings)


def failure_sentence(findings: list[Finding]) -> str:
    files = len({each.file for each in findings if each.head_state == State.NOT_RUN})
    failing = [each for each in findings if each.head_state != State.NOT_RUN]
    modes = ", ".join(dict.fromkeys(finding.mode for finding in failing))
    return sentences(
        wordings.STOPS_IMPORTING(count=files, number=f"{files:,}") if files else "",
        counted(wordings.NEWLY_FAIL, failing, modes=modes) if failing else "",
    )


def success_sentence(findings: list[Finding]) -> str:
    if not findings:
        return wordings.NONE_AFFECTED()
    parts = by_effect(NEWS, findings)
    enabled = [finding for finding in findings if finding.change == Effect.ENABLED]
    if unproven := count_tests(each for each in enabled if each.head_state != State.MIGRATED):
        parts[0] = counted(wordings.ENABLED_UNPROVEN, enabled, unproven=f"{unproven:,}")
    if not parts:
        return counted(wordings.NO_NEW_FAILURE, findings)
    return counted(wordings.NO_NEW_FAILURE_WITH_NEWS, findings, parts=listing(parts))


def by_effect(phrases: Mapping[Effect, Wording], findings: list[Finding]) -> list[str]:
    """A phrase for each of these effects that some test has."""
    groups = grouped(findings, lambda finding: finding.change)
    return [counted(phrases[effect], groups[effect]) for effect in phrases if effect in groups]


def counted(wording: Wording, findings: list[Finding], **values: str) -> str:
    count = count_tests(findings)
    return wording(count=count, number=f"{count:,}", **values)


def count_tests(findings: Iterable[Finding]) -> int:
    return len({str(finding) for finding in findings})
