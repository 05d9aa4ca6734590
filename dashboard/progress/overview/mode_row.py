"""The modes that a test's page offers, and the one that it opens on."""

from dataclasses import dataclass
from functools import cached_property

from dashboard.progress.overview.target import Target
from dashboard.runs.models import Cell
from dashboard.runs.states import FAILED, UNMEASURED, State


@dataclass(frozen=True)
class ModeRow:
    by_mode: dict[str, Cell]
    target: Target
    asked: str = ""

    @cached_property
    def modes(self) -> list[str]:
        """A hidden mode shows if it is broken, since Paddle's CI still runs it."""
        broken = [mode for mode, cell in self.by_mode.items() if cell.state == State.BROKEN]
        shown = {*self.target.shown_with(self.asked), *broken}
        return [mode for mode in self.target.known if mode in shown]

    @cached_property
    def cells(self) -> list[Cell]:
        return [self.by_mode[mode] for mode in self.modes if mode in self.by_mode]

    @cached_property
    def opened(self) -> Cell | None:
        """The first broken mode, or a failure on the way to the target, or else the target.

        Where the target was not measured, the furthest mode that was stands in.
        """
        target = [cell for cell in self.cells if cell.mode == self.target.mode]
        ahead = [cell for cell in target + self.cells if not self.target.is_baseline(cell.mode)]
        preferred = [
            *(cell for cell in self.cells if cell.mode == self.asked),
            *(cell for cell in self.cells if cell.state == State.BROKEN),
            *(cell for cell in ahead if cell.state == State.BLOCKED),
            *(cell for cell in target + self.cells if cell.state == State.FLAKY),
            *(cell for cell in target + self.cells[::-1] if cell.state not in UNMEASURED),
            *target,
            *self.cells,
        ]
        return next(iter(preferred), None)

    def failure_before(self, cell: Cell) -> str:
        """The first mode that fails on the way to this failing one, if there is another."""
        failing = [each.mode for each in self.cells if each.state in FAILED]
        first = next((mode for mode in failing if not self.target.is_baseline(mode)), cell.mode)
        return (
            first if cell.mode in failing and first in failing[: failing.index(cell.mode)] else ""
        )
