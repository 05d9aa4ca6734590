from datetime import UTC, datetime, time, timedelta

from django.db import models
from django.utils.translation import gettext_lazy as _

from dashboard.catalog.models import Commit, Repository
from dashboard.messages import MessageField
from dashboard.runs.models.environments import Platform
from dashboard.runs.models.jobs import Run


class Schedule(models.Model):
    class Trigger(models.TextChoices):
        NIGHTLY = "nightly", _("nightly")
        COMMIT = "commit", _("on each new commit")

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="schedules")
    platform = models.ForeignKey(Platform, models.PROTECT, related_name="+")
    trigger = models.CharField(max_length=20, choices=Trigger)
    at = models.TimeField(default=time(18))  # UTC; this is 02:00 in Beijing
    tests = models.JSONField()  # as typed; none means all registered tests
    modes = models.JSONField()
    enabled_only = models.BooleanField(default=False)
    follows_builds = models.BooleanField(default=False)  # run the newest commit that has a wheel
    paused = models.BooleanField(default=False)
    created_at = models.DateTimeField(auto_now_add=True)
    edited_at = models.DateTimeField(null=True)
    fired_at = models.DateTimeField(null=True)
    # The last commit that it dealt with. One that affects none of its files gets no run.
    last_commit = models.ForeignKey(Commit, models.SET_NULL, null=True, related_name="+")
    covered = models.JSONField(default=list)  # the paths of its files at that commit
    last_run = models.ForeignKey(Run, models.SET_NULL, null=True, related_name="+")
    problem = MessageField(blank=True)  # why it is due and has not started
    stuck_since = models.DateTimeField(null=True)  # set while the problem is more than a wait
    warning = MessageField(blank=True)  # what it last had to leave out

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        values = {"time": f"{self.at:%H:%M}", "platform": self.platform}
        if self.trigger == self.Trigger.NIGHTLY:
            return _("nightly at %(time)s UTC on %(platform)s") % values
        return _("on each new commit on %(platform)s") % values

    @property
    def is_stuck(self) -> bool:
        return self.stuck_since is not None

    @property
    def next_at(self) -> datetime | None:
        """When a nightly schedule is next due. One run makes up for all missed nights."""
        if self.trigger != self.Trigger.NIGHTLY:
            return None
        since = max(filter(None, [self.fired_at or self.created_at, self.edited_at]))
        moment = datetime.combine(since.astimezone(UTC).date(), self.at, UTC)
        return moment if moment > since else moment + timedelta(days=1)
