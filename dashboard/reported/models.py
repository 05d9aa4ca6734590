from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.dispatch import receiver
from django.utils.translation import pgettext_lazy

from dashboard.catalog.models import Repository, TestFile
from dashboard.links import link
from dashboard.runs.branch.moved_files import merging


class ReportedOutcome(models.TextChoices):
    """Worst first."""

    FAIL = "fail", pgettext_lazy("reported", "failed")
    TIMEOUT = "timeout", pgettext_lazy("reported", "timed out")
    FLAKY = "flaky", pgettext_lazy("reported", "flaky: passed only on retry")
    SKIP = "skip", pgettext_lazy("reported", "skipped")
    PASS = "pass", pgettext_lazy("reported", "passed")


class CiLog(models.Model):
    """One imported file: ctest's output, or JUnit XML. Its text is not kept."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="ci_logs")
    # Plain text, not a Commit or a Platform, which belong to what pirboard ran itself.
    sha = models.CharField(max_length=64, blank=True)  # empty if only a pull request was named
    pr = models.PositiveIntegerField(null=True)
    platform = models.CharField(max_length=100)
    name = models.CharField(max_length=200, blank=True)  # of the file
    url = models.URLField(max_length=2000, blank=True)  # where CI shows it
    digest = models.CharField(max_length=64)  # of its bytes, its commit or PR, and its platform
    counts = models.JSONField(default=dict)  # of its results, by outcome
    unmatched = models.JSONField(default=list)  # the names of entries that match no single file
    unfinished = models.JSONField(default=list)  # the names of entries that started and never ended
    imported_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    imported_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["repository", "digest"], name="one_ci_log")]

    def __str__(self) -> str:
        return f"{self.platform}: {self.name}" if self.name else self.platform

    def get_absolute_url(self) -> str:
        return link("ci-log", self.id)

    @property
    def outcomes(self) -> list[tuple[ReportedOutcome, int]]:
        return [(each, self.counts[each]) for each in ReportedOutcome if each in self.counts]


class ReportedResult(models.Model):
    """Of one test if it has a case. Otherwise of a whole file, which says nothing of each test."""

    log = models.ForeignKey(CiLog, models.CASCADE, related_name="results")
    file = models.ForeignKey(TestFile, models.CASCADE, related_name="+")
    name = models.TextField()  # as CI gave it
    class_name = models.TextField(blank=True)
    case = models.TextField(blank=True)  # without parameters or a mode's suffix
    outcome = models.CharField(max_length=10, choices=ReportedOutcome)
    tries = models.PositiveIntegerField()

    class Meta:
        ordering = ["id"]  # they are stored worst first

    def __str__(self) -> str:
        return f"{self.name}: {self.outcome}"


@receiver(merging)
def follow_merge(stray: TestFile, file: TestFile, **kwargs: Any) -> None:
    ReportedResult.objects.filter(file=stray).update(file=file)
