"""Work that was asked for."""

from datetime import datetime

from django.conf import settings
from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from dashboard.catalog.export import Export
from dashboard.catalog.models import Commit, TestFile
from dashboard.keeping import Versioned
from dashboard.links import link
from dashboard.messages import MessageField, MessagesField
from dashboard.runs.models.environments import Environment
from dashboard.runs.models.workers import Worker
from runner import JobSpec


class Run(Versioned, models.Model):
    class Origin(models.TextChoices):
        SITE = "site"
        CHECK = "check"  # of a pull request
        SCHEDULER = "scheduler"
        COMMAND = "command"  # `pirboard run` takes these jobs itself

    class Priority(models.IntegerChoices):
        PERSON = 0, _("asked for by a person")
        CHECK = 1, _("pull request check")
        SCHEDULED = 2, _("scheduled")
        SPARE = 3, _("when nothing else waits")

    class Scratch(models.TextChoices):
        """Why a run moves no figure. Its commit is then a row that is set aside."""

        BUILD = "build", _("Its build was not the platform's reference build.")
        EDITS = "edits", _("It ran a working tree with uncommitted edits.")
        OVERLAY = "overlay", _("It ran a change to Paddle's Python that no build has.")
        EXPLANATION = "explanation", _("It only names the operators behind diffs.")
        BISECTION = "bisection", _("It is a step of a bisection.")

    commit = models.ForeignKey(Commit, models.PROTECT, related_name="runs")
    environment = models.ForeignKey(Environment, models.PROTECT, related_name="runs")
    title = MessageField()
    modes = models.JSONField()  # names; none if it only collects
    origin = models.CharField(max_length=20, choices=Origin)
    priority = models.PositiveSmallIntegerField(choices=Priority)  # the lowest goes first
    scratch = models.CharField(max_length=20, choices=Scratch, blank=True)
    untrusted = models.BooleanField()  # it may be a stranger's code, and needs a sandbox
    wheel = models.TextField(blank=True)  # the address of the environment's wheel, if it has one
    notes = MessagesField(default=list)  # on what it tested, beyond its commit and its build
    schedule = models.ForeignKey("Schedule", models.SET_NULL, null=True, related_name="runs")
    fingerprint = models.CharField(max_length=64)  # a hash of the work that was asked for
    started_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    created_at = models.DateTimeField(auto_now_add=True)
    # The last sign of life from `pirboard run`.
    seen_at = models.DateTimeField(default=timezone.now)
    cancelled_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    cancelled_at = models.DateTimeField(null=True)
    finished_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        ordering = ["-id"]
        constraints = [
            # This is what makes a double click start one run.
            models.UniqueConstraint(
                fields=["fingerprint"],
                condition=models.Q(finished_at=None) & ~models.Q(origin="command"),
                name="one_open_run",
            )
        ]

    def __str__(self) -> str:
        return _("Run %(number)s") % {"number": self.id}

    def get_absolute_url(self) -> str:
        return link("run", self.id)

    def version(self) -> datetime | None:
        """Of its results. The time tells a restored database's run from this."""
        return self.finished_at


class JobQuerySet(models.QuerySet["Job"]):
    def open(self) -> "JobQuerySet":
        return self.filter(status__in=[Job.Status.QUEUED, Job.Status.RUNNING])


class Job(models.Model):
    class Status(models.TextChoices):
        QUEUED = "queued", _("queued")
        RUNNING = "running", _("running")
        DONE = "done", _("done")
        CANCELLED = "cancelled", _("cancelled")
        LOST = "lost", _("lost")

    run = models.ForeignKey(Run, models.CASCADE, related_name="jobs")
    file = models.ForeignKey(TestFile, models.PROTECT, related_name="jobs")
    blob = models.CharField(max_length=64, db_index=True)
    spec = models.JSONField()  # a JobSpec, which has the file's path at the run's commit
    status = models.CharField(max_length=20, choices=Status, default=Status.QUEUED)
    attempt = models.PositiveIntegerField(default=0)  # grows with each claim
    setbacks = models.PositiveIntegerField(default=0)  # attempts that vanished or failed
    error = MessageField(blank=True)  # the latest setback's error
    worker = models.ForeignKey(Worker, models.SET_NULL, null=True, related_name="jobs")
    failed_there = models.BooleanField(default=False)  # so that another worker gets the next try
    slot = models.PositiveSmallIntegerField(null=True)
    # Identifies the request that claimed the job.
    ticket = models.CharField(max_length=32, blank=True)
    logs_removed = models.BooleanField(default=False)
    queued_at = models.DateTimeField(default=timezone.now)
    lease_ends_at = models.DateTimeField(null=True)
    started_at = models.DateTimeField(null=True, db_index=True)
    finished_at = models.DateTimeField(null=True)

    objects = JobQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        indexes = [models.Index(fields=["status", "run", "id"], name="job_by_status")]

    def __str__(self) -> str:
        return f"Job {self.id}"

    def get_absolute_url(self) -> str:
        return link("job", self.id)

    @property
    def path(self) -> str:
        return str(self.spec["file"])

    @property
    def export(self) -> Export:
        return Export(self.run.commit, self.path)

    def job_spec(self) -> JobSpec:
        return JobSpec.model_validate(self.spec)
