from typing import Any

from dashboard.commands.base import PirboardCommand
from dashboard.scheduler import run_scheduler


class Command(PirboardCommand):
    help = "Recover lost jobs, follow the branch and start schedules. `pirboard up` starts it."

    def handle(self, **options: Any) -> None:
        run_scheduler()
