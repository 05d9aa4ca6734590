from datetime import timedelta

from django.utils import timezone

from dashboard.runs.models import Job, Result
from dashboard.runs.results import retention
from runner import Attempt
from tests.support.world import result


def test_old_logs_go_unless_a_state_rests_on_them(world):
    for _ in range(3):
        world.advance()
        first = Attempt(outcome="fail", log="first")
        world.run(result(outcome="fail", log="log", traceback="trace", other_attempts=[first]))
    oldest, recent, shown = Job.objects.all()
    Job.objects.exclude(id=recent.id).update(finished_at=timezone.now() - timedelta(days=91))
    retention.remove_old_logs()
    kept = [(row.log, row.other_attempts[0]["log"], row.traceback) for row in Result.objects.all()]
    assert kept == [
        (retention.REMOVED, retention.REMOVED, "trace"),
        *[("log", "first", "trace")] * 2,
    ]
    assert world.states() == {"test_x": "broken"}
