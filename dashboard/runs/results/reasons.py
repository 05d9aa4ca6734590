"""Why a test is in its state, in plain words. These are messages, since a check stores them."""

from functools import reduce

from django.utils.translation import gettext, gettext_lazy

from dashboard.runs import wordings
from dashboard.runs.models import Cell, Job, Result
from dashboard.runs.states import State
from runner import FAILING
from runner.messages import Message, sentences

# The fields of a result that a reason is made from.
READS = ["mode", "outcome", "proof", "enabled", "cause", "signal", "note", "order_dependent"]
READS += ["assertions", "observed", "asked"]
OUTCOME_NAMES = {
    "pass": gettext_lazy("pass"),
    "proven": gettext_lazy("proven pass"),
    "unchecked": gettext_lazy("unchecked pass"),
    "unexercised": gettext_lazy("unexercised pass"),
    "fail": gettext_lazy("fail"),
    "error": gettext_lazy("error"),
    "crash": gettext_lazy("crash"),
    "timeout": gettext_lazy("timeout"),
    "skip": gettext_lazy("skip"),
    "not_applicable": State.NOT_APPLICABLE.label,
    "unavailable": State.UNAVAILABLE.label,
}
VERBS = {
    "fail": wordings.FAILS,
    "error": wordings.RAISES,
    "crash": wordings.CRASHES,
    "timeout": wordings.TIMES_OUT,
    "skip": wordings.SKIPPED,
    "not_applicable": wordings.DOES_NOT_APPLY,
    "unavailable": wordings.CANNOT_RUN,
}


def outcome_name(outcome: str, proof: str | None = None) -> str:
    return str(OUTCOME_NAMES[proof or outcome])


def awaits_second_try(cell: Cell) -> bool:
    jobs = Job.objects.open().filter(file=cell.file_id, run__commit=cell.commit_id)
    doubts = jobs.filter(run__environment__platform=cell.platform_id).values_list(
        "collection__doubts", flat=True
    )
    return any([cell.test_id, cell.mode] in (own or ()) for own in doubts)


def reason(cell: Cell) -> str:
    if cell.result:
        return explain(cell.state, cell.result)
    if cell.cleared == Cell.Cleared.DOUBT and not awaits_second_try(cell):
        return gettext("It failed on its first try, and its job stopped before the second.")
    return cell.get_cleared_display() or gettext("It has not been run in this mode.")


def explain(state: str, result: Result) -> str:
    if state == State.FLAKY:
        return sentences(
            wordings.FLAKY(), result.cause and wordings.THE_FAILURE(cause=result.cause)
        )
    if state == State.NOT_APPLICABLE and result.outcome == "pass":
        return wordings.EAGER_ONLY()
    return describe(result)


def describe(result: Result) -> str:
    was_executed = result.outcome in {"pass", *FAILING}
    return sentences(
        passing(result) if result.outcome == "pass" else not_passing(result),
        wordings.ORDER_DEPENDENT() if result.order_dependent else "",
        as_sentence(result.note) if result.note and was_executed else "",
    )


def passing(result: Result) -> str:
    if result.proof == "proven":
        return wordings.PROVEN(mode=result.mode, count=result.assertions)
    if result.note and (result.assertions or result.proof != "unchecked"):  # the note says why
        return wordings.PROVES_NOTHING()
    if result.proof == "unchecked":
        return wordings.UNCHECKED(mode=result.mode)
    if result.observed:
        other = reduce(lambda a, b: wordings.BOTH(first=a, second=b), result.observed)
        return wordings.RAN_OTHER_MODE(other=other, mode=result.mode)
    if result.asked:
        return wordings.ASKED_IN_VAIN()
    return wordings.NO_PROGRAM() if result.assertions else wordings.NO_PROGRAM_OR_CHECK()


def not_passing(result: Result) -> str:
    outcome, detail = VERBS[result.outcome](), result.note
    if result.outcome in FAILING:
        detail = result.cause or result.signal
        outcome = outcome if result.enabled else wordings.WHEN_FORCED(outcome=outcome)
    elif detail and result.outcome != "skip":
        return with_full_stop(detail)
    if detail:
        return wordings.WITH_DETAIL(outcome=outcome, detail=with_full_stop(detail))
    return wordings.WITHOUT_DETAIL(outcome=outcome)


def as_sentence(note: str) -> str:
    return note if isinstance(note, Message) else with_full_stop(note[0].upper() + note[1:])


def with_full_stop(text: str) -> str:
    """Our own messages have one already. A test's text may not."""
    return text if isinstance(text, Message) or text.endswith((".", "!", "?")) else f"{text}."
