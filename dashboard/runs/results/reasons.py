"""Why a test is in its state, in plain words."""

from django.template.defaultfilters import pluralize

from dashboard.runs.models import Cell, Result
from dashboard.runs.states import State
from runner import FAILING

VERBS = {
    "fail": "Fails",
    "error": "Raises an error",
    "crash": "Crashes",
    "timeout": "Times out",
    "skip": "Skipped",
    "not_applicable": "Does not apply",
    "unavailable": "This environment cannot run it",
}


def outcome_name(outcome: str, proof: str | None) -> str:
    return f"{proof} pass" if proof else outcome.replace("_", " ")


def reason(cell: Cell) -> str:
    if cell.result:
        return explain(cell.state, cell.result)
    return cell.get_cleared_display() or "It has not been run in this mode."


def explain(state: str, result: Result) -> str:
    if state == State.FLAKY:
        cause = f" The failure: {result.cause}" if result.cause else ""
        return f"It both passed and failed at this commit in this environment.{cause}"
    if state == State.NOT_APPLICABLE and result.outcome == "pass":
        return "It passes its assertions without asking for a program in any mode that was run."
    return describe(result)


def describe(result: Result) -> str:
    sentences = [passing(result) if result.outcome == "pass" else not_passing(result)]
    if result.order_dependent:
        sentences.append(
            "It fails when run alone, and passes in the state that earlier tests leave."
        )
    if result.note and result.outcome in {"pass", *FAILING}:
        sentences.append(result.note[0].upper() + result.note[1:])
    return " ".join(text if text.endswith((".", "!", "?")) else f"{text}." for text in sentences)


def passing(result: Result) -> str:
    if result.proof == "proven":
        held = f"{result.assertions} assertion{pluralize(result.assertions)}"
        return f"Passes: {result.mode} was seen at work, and {held} ran"
    if result.proof == "unchecked":
        return f"Passes, and {result.mode} was seen at work, but nothing was asserted"
    if result.note:  # which says why
        return "Passes, but proves nothing"
    if result.observed:
        return f"Passes, but it ran {' and '.join(result.observed)}, not {result.mode}"
    if result.asked:
        return "Passes, but it asked for a program and none ran"
    return "Passes, but no program ran" + ("" if result.assertions else " and nothing was asserted")


def not_passing(result: Result) -> str:
    verb = VERBS[result.outcome]
    if result.outcome == "skip" and result.note:
        return f"{verb}: {result.note}"
    if result.outcome not in FAILING:
        return result.note or verb
    if not result.enabled:
        verb += " when forced"
    detail = result.cause or result.signal
    return f"{verb}: {detail}" if detail else verb
