"""The mode that a platform is moving to, and what that makes of its other modes."""

from dataclasses import dataclass
from datetime import date
from functools import cached_property

from django.contrib.auth.models import User
from django.db import transaction

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.catalog.models import Repository
from dashboard.runs.models import Platform, Subtotal
from dashboard.runs.modes import all_modes
from dashboard.runs.states import UNMEASURED, State
from runner import MODES, Mode
from runner.modes import OLD_IR_MODES

USUAL = "pir"  # the target of a site that knows no platform yet


@dataclass(frozen=True)
class Target:
    platform: Platform | None

    @cached_property
    def known(self) -> dict[str, Mode]:
        return all_modes()

    @cached_property
    def mode(self) -> str:
        chosen = self.platform.target_mode if self.platform else ""
        return chosen if chosen in self.known else self.furthest

    @property
    def furthest(self) -> str:
        """The last built-in mode that the platform can run, and that is not hidden."""
        if not self.platform:
            return USUAL
        modes = [mode for mode in reversed(MODES) if mode not in self.platform.hidden_modes]
        return next((mode for mode in modes if can_run(self.platform, mode)), USUAL)

    @property
    def date(self) -> date | None:
        return self.platform.target_date if self.platform else None

    @cached_property
    def shown(self) -> list[str]:
        """The modes that pages show unless another is asked for. The target is always one."""
        hidden = self.platform.hidden_modes if self.platform else []
        return [mode for mode in self.known if mode not in hidden or mode == self.mode]

    def shown_with(self, asked: str) -> list[str]:
        return [mode for mode in self.known if mode in self.shown or mode == asked]

    def is_baseline(self, mode: str) -> bool:
        return mode != self.mode and self.known[mode].base in OLD_IR_MODES


def can_run(platform: Platform, mode: str) -> bool:
    """A mode can run until its results say otherwise."""
    if mode == "cinn" and not platform.cinn:
        return False
    own = Subtotal.objects.filter(platform=platform, mode=mode)
    has_run = own.exclude(state__in=UNMEASURED).exists()
    return has_run or not own.filter(state=State.UNAVAILABLE).exists()


@transaction.atomic
def choose(platform: Platform, mode: str, by: date | None, hidden: list[str], user: User) -> None:
    """An empty `mode` stands for the furthest that the platform can run."""
    chosen = {"target_mode": mode, "target_date": by, "hidden_modes": hidden}
    if any(getattr(platform, name) != value for name, value in chosen.items()):
        Platform.objects.filter(id=platform.id).update(**chosen)
        platform.refresh_from_db()
        record(user, actions.SET_TARGET, platform)
    if repository := Repository.objects.current():
        repository.touch()
