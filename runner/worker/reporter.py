"""Sends a job's events as they come, and keeps its lease alive in between."""

import time
from collections import deque
from threading import Event as Flag
from threading import Thread

from runner.batching import batches
from runner.worker.protocol import Dashboard, JobReport, Lease, Reported

GATHER_SECONDS = 1  # as often as a page asks; the last report does not wait
RENEW_SECONDS = 2  # also how soon a worker hears of a cancellation
BATCH = 250  # each report costs a recount of its file, and at worst this many fill 50 MB


class Reporter(Thread):
    def __init__(self, dashboard: Dashboard, lease: Lease) -> None:
        super().__init__(daemon=True)
        self.dashboard = dashboard
        self.lease = lease
        self.pending: deque[Reported] = deque()
        self.closing = Flag()
        self.held = True
        self.error: Exception | None = None
        self.renewed = time.monotonic()

    def __enter__(self) -> "Reporter":
        self.start()
        return self

    def __exit__(self, *exception: object) -> None:
        self.closing.set()
        self.join()
        if self.error:
            raise self.error

    def add(self, event: Reported) -> None:
        self.pending.append(event)

    def run(self) -> None:
        try:
            while self.held and not self.closing.wait(GATHER_SECONDS):
                self.flush()
            self.flush()
        except Exception as error:  # raised again in the job's own thread
            self.error = error
            self.held = False

    def flush(self) -> None:
        """What comes meanwhile waits. Chasing it would send one slow report for each result."""
        gathered = [self.pending.popleft() for _ in range(len(self.pending))]
        if not gathered and time.monotonic() - self.renewed <= RENEW_SECONDS:
            return
        for events in batches(gathered, BATCH) if gathered else [[]]:
            if self.held:
                report = JobReport(attempt=self.lease.attempt, events=events)
                self.held = self.dashboard.report(self.lease.job, report).held
                self.renewed = time.monotonic()
