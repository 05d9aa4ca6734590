from runner import Doubt
from runner.worker.protocol import Lease, Renewal
from runner.worker.reporter import BATCH, Reporter


def doubt(number):
    return Doubt(class_name="Test", case=f"test_{number}", mode="pir")


class BusyDashboard:
    """Another event is ready by the time that it has stored a report."""

    def __init__(self):
        self.reports = []
        self.reporter = Reporter(self, Lease(job=1, attempt=1))

    def report(self, job, report):
        self.reports.append([event.case for event in report.events])
        if len(self.reports) < 10:
            self.reporter.add(doubt(f"late_{len(self.reports)}"))
        return Renewal(held=True)


def test_events_that_come_during_a_report_are_gathered_for_the_next():
    dashboard = BusyDashboard()
    for number in range(BATCH + 1):
        dashboard.reporter.add(doubt(number))

    dashboard.reporter.flush()
    assert [len(report) for report in dashboard.reports] == [BATCH, 1]

    dashboard.reporter.flush()
    assert dashboard.reports[2:] == [["test_late_1", "test_late_2"]]
