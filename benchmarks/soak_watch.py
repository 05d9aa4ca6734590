"""The soak's regressions: a test that keeps breaking and recovering while the faults strike."""

import re
import time
from collections import Counter
from threading import Timer

from tests.e2e.deployment import Deployment
from tests.e2e.test_watching import FILE, HELPER, SOURCE
from tests.support.inbox import Inbox
from tests.support.system import eventually

OUTAGE_SECONDS = 45
PATIENCE_SECONDS = 1800  # for one message, after which it counts as lost
ENDINGS = [": 1 test broke", ": the culprit is found", " has recovered"]
BISECTIONS = "SELECT culprit FROM watch_bisection ORDER BY id"
STEP_RUNS = """
SELECT count(*) FROM runs_run r WHERE r.scratch = 'bisection'
AND NOT EXISTS (SELECT 1 FROM watch_bisectionstep s WHERE s.run_id = r.id)
"""


class Watch:
    def __init__(self, fleet: Deployment, inbox: Inbox) -> None:
        self.fleet, self.inbox = fleet, inbox
        self.culprits: list[str] = []
        self.is_broken, self.changed_at = False, time.monotonic()
        fleet.checkout.commit({FILE: SOURCE, HELPER: "X = 2"})
        fleet.api.post("/addresses", json={"name": "soak", "url": inbox.url}).raise_for_status()
        schedule = {"platform": "cpu", "trigger": "commit", "tests": [FILE], "modes": ["pir"]}
        fleet.api.post("/schedules", json=schedule).raise_for_status()
        eventually(lambda: fleet.rows("SELECT 1 FROM runs_cell WHERE state = 'migrated'"), pause=1)

    def advance(self, again: bool = True) -> bool:
        """Break or mend the test once the last change has been told. False once all has been."""
        if time.monotonic() - self.changed_at > PATIENCE_SECONDS:
            return False
        if Counter(self.expected()) - Counter(self.told()):
            return True
        commit, number = self.fleet.checkout.commit, len(self.culprits) + 1
        if self.is_broken:
            commit({HELPER: "X = 2"})
        elif again:
            commit({HELPER: f"X = 2  # {number}"})
            self.culprits.append(commit({HELPER: "X = 3"}, f"Break it (#{number})"))
            commit({HELPER: f"X = 3  # {number}"})
        else:
            return False
        self.is_broken, self.changed_at = not self.is_broken, time.monotonic()
        return True

    def expected(self) -> list[str]:
        titles = ENDINGS * len(self.culprits)
        return titles[:-1] if self.is_broken else titles

    def take_chat_down(self) -> None:
        self.inbox.status = 503
        Timer(OUTAGE_SECONDS, setattr, [self.inbox, "status", 200]).start()

    def errors(self) -> dict[str, int]:
        told, wanted = Counter(self.told()), Counter(self.expected())
        blamed = [culprit for (culprit,) in self.fleet.rows(BISECTIONS)]
        return {
            "messages lost": (wanted - told).total(),
            "messages doubled or wrong": (told - wanted).total(),
            "bisections lost, doubled or wrong": int(blamed != self.culprits),
            "runs of no bisection's step": self.fleet.rows(STEP_RUNS)[0][0],
        }

    def told(self) -> list[str]:
        """PostgreSQL may skip ids after a crash, so the regressions' numbers are left out."""
        return [re.sub(r"^Regression \d+", "", title) for title in self.inbox.titles]
