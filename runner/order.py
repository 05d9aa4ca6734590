"""Give a case that failed from a clean state the state that upstream gives it."""

from collections.abc import Iterator
from dataclasses import replace

from runner.loaded_file import LoadedFile, Step
from runner.records import Attempt

MAX_REPLAYS = 8  # each costs a run of the file


def replay(
    file: LoadedFile, order: list[Step], failed: list[Step]
) -> Iterator[tuple[Step, Attempt]]:
    """Run the file in upstream's `order`, and yield the attempts of the `failed` steps."""
    waiting = dict.fromkeys(failed)
    for _ in range(MAX_REPLAYS):
        # One method can stand for several modes, and each replay tries it in one of them.
        by_place = {place: step for step in waiting for place in (step, as_upstream(step))}
        steps = [by_place.get(step, step) for step in order]
        while steps and steps[-1] not in waiting:
            steps.pop()
        if len(steps) < 2:
            return
        fatal = None
        executions = file.run(steps)
        if any(file.make_room(execution.attempt) for execution in executions):
            executions = file.run(steps)
        for index, execution in enumerate(executions):
            step = steps[index]
            if execution.attempt.outcome in ("crash", "timeout"):
                fatal = order[index]
            if step in waiting:
                del waiting[step]
                if index > 0:  # the first has no predecessor, so that was the same attempt again
                    yield step, execution.attempt.model_copy(update={"start": "in_order"})
        order = [step for step in order if step != fatal]


def as_upstream(step: Step) -> Step:
    return replace(step, mode=None, enabled=True, solo=False)
