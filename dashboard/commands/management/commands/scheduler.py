from typing import Any

from pirboard.dashboard.progress.findings import settle
from pirboard.dashboard.pulls import upkeep
from pirboard.dashboard.runs import scheduler
from pirboard.dashboard.web.management.base import PirboardCommand


class Command(PirboardCommand):
    help = "Recover lost jobs, follow the branch and start schedules. `pirboard up` starts it."

    def handle(self, **options: Any) -> None:
        scheduler.run_scheduler({**scheduler.EVERY_SECONDS, **upkeep.EVERY_SECONDS, settle: 30})
