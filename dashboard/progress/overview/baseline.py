"""The tests that keep the old IR alive."""

from dataclasses import replace

from dashboard.progress.filtering.filter import Filter
from dashboard.runs.states import WORKING, State

# A pass in `pir` that is unproven, of a test that the old IR proves, never left the old IR.
HELD_BACK = (State.BLOCKED, State.BROKEN, State.SKIPPED, State.UNPROVEN)


def still_needing(everything: Filter, mode: str) -> Filter:
    """The tests that work in a mode of the old IR, and were seen not to work in `pir`."""
    return replace(everything, q=f"{mode}:{','.join(WORKING)} pir:{','.join(HELD_BACK)}")
