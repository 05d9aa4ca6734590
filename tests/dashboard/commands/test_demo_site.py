from datetime import timedelta

from django.utils import timezone

from dashboard.commands.demo_site import Demo
from dashboard.progress.trends.forecast import FEWEST_DAYS, SHORTEST
from dashboard.runs.models import Environment, Run


def test_it_starts_enough_for_a_projection_and_repeats_nothing_on_a_later_day(
    world, tmp_path, maintainer, monkeypatch
):
    demo = Demo.prepared(tmp_path)
    demo.start(environment := Environment.objects.get())
    runs = set(Run.objects.all())
    days = sorted(run.commit.committed_at for run in runs if run.commit.on_branch)[1:]
    assert len(days) >= FEWEST_DAYS and days[-1] - days[0] >= SHORTEST
    assert timedelta(0) < timezone.now() - days[-1] < timedelta(2)
    tour = maintainer.get("/").text.partition('id="tour"')[2].partition("</p>")[0]
    assert ("/pulls/111/" in tour, "/campaigns/" in tour, tour.count("not found yet")) == (
        True,
        True,
        2,
    )

    monkeypatch.setattr(timezone, "localdate", lambda: timezone.now().date() + timedelta(3))
    Demo.prepared(tmp_path).start(environment)
    assert set(Run.objects.all()) == runs
