from typing import Any

from pirboard.dashboard.runs.scheduler import run_scheduler
from pirboard.dashboard.web.management.base import PirboardCommand


class Command(PirboardCommand):
    help = "Recover lost jobs, follow the branch and start schedules. `pirboard up` starts it."

    def handle(self, **options: Any) -> None:
        run_scheduler()
