"""The latest state on the tracked branch. All of it can be rebuilt from results."""

from typing import Any

from django.db import models
from django.utils.translation import gettext_lazy as _

from dashboard.catalog.models import Commit, Test, TestFile
from dashboard.runs.models.environments import Platform
from dashboard.runs.models.jobs import Job
from dashboard.runs.models.results import Collection, Result
from dashboard.runs.states import State

COPIED: dict[str, Any] = {"related_name": "+", "db_index": False, "db_constraint": False}


class FileState(models.Model):
    file = models.ForeignKey(TestFile, models.CASCADE, related_name="states")
    platform = models.ForeignKey(Platform, models.CASCADE, related_name="+")
    collection = models.ForeignKey(Collection, models.PROTECT, related_name="+")
    stale = models.BooleanField(default=False)  # the file or a dependency has changed since
    # The commit up to which `stale` is known.
    checked = models.ForeignKey(Commit, models.PROTECT, related_name="+")

    class Meta:
        constraints = [models.UniqueConstraint(fields=["file", "platform"], name="one_file_state")]

    def __str__(self) -> str:
        return f"{self.file} {self.collection}"


class Cell(models.Model):
    """A test in a mode on a platform. It exists while the file's latest collection has the test."""

    class Cleared(models.TextChoices):
        IMPORT_ERROR = "import_error", _("No result since its file failed to import.")
        OPTED_OUT = "opted_out", _("No result since the test stopped enabling this mode.")
        OTHER_BUILDS = "other_builds", _("Upstream runs this file only on another kind of build.")
        DOUBT = "doubt", _("It failed on its first try, and the second try has not ended.")

    test = models.ForeignKey(Test, models.CASCADE, related_name="cells", db_index=False)
    platform = models.ForeignKey(Platform, models.CASCADE, related_name="+", db_index=False)
    mode = models.CharField(max_length=40)
    state = models.CharField(max_length=20, choices=State, default=State.NOT_RUN)
    result = models.ForeignKey(Result, models.PROTECT, null=True, related_name="+", db_index=False)
    cleared = models.CharField(max_length=20, choices=Cleared, blank=True)  # why it has no result
    # The result's commit, or the one at which it was cleared. Older ones do not count.
    commit = models.ForeignKey(Commit, models.PROTECT, null=True, related_name="+", db_index=False)
    # Copied from the test and the result, so that totals need no join.
    file = models.ForeignKey(TestFile, models.CASCADE, related_name="cells", db_index=False)
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+", db_index=False)
    measured_at = models.DateTimeField(null=True)
    operator = models.TextField(blank=True)
    precision = models.CharField(max_length=20, blank=True)
    tested_precision = models.CharField(max_length=20, blank=True)

    class Meta:
        indexes = [
            models.Index(fields=["file", "platform", "mode", "state", "test"], name="cell_by_file")
        ]
        constraints = [
            models.UniqueConstraint(fields=["test", "platform", "mode"], name="one_cell")
        ]

    def __str__(self) -> str:
        return f"{self.mode}: {self.state}"


class Subtotal(models.Model):
    """A count of a file's cells that are alike. Pages add these up, since they are far fewer."""

    file = models.ForeignKey(TestFile, models.CASCADE, related_name="subtotals")
    platform = models.ForeignKey(Platform, models.CASCADE, related_name="+", db_index=False)
    mode = models.CharField(max_length=40)
    state = models.CharField(max_length=20, choices=State)
    commit = models.ForeignKey(Commit, models.PROTECT, null=True, related_name="+", db_index=False)
    job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+", db_index=False)
    tests = models.PositiveIntegerField()
    oldest = models.DateTimeField(null=True)
    newest = models.DateTimeField(null=True)
    # Set once the cells' enabled modes were found to agree with those read from git.
    agrees = models.BooleanField(db_default=False)
    is_earlier = models.BooleanField(db_default=False)  # its job is not its file's latest

    class Meta:
        indexes = [
            models.Index(
                fields=["platform", "file"],
                condition=models.Q(is_earlier=True),
                name="earlier_subtotals",
            )
        ]

    def __str__(self) -> str:
        return f"{self.mode}: {self.tests} {self.state}"


class Failure(models.Model):
    """A result that has a cause, in any variant of a cell. Results are far more, and far wider."""

    # The rows of a file are written anew with its subtotals, so nothing has to cascade to them.
    cell = models.ForeignKey(Cell, models.DO_NOTHING, **COPIED)
    result = models.ForeignKey(Result, models.DO_NOTHING, **COPIED)
    test = models.ForeignKey(Test, models.DO_NOTHING, **COPIED)
    platform = models.ForeignKey(Platform, models.DO_NOTHING, **COPIED)
    file = models.ForeignKey(TestFile, models.CASCADE, related_name="+")
    mode = models.CharField(max_length=40)
    cause = models.TextField()
    operator = models.TextField(blank=True)
    enabled = models.BooleanField()
    # Whether it makes its cell blocked or broken. A forced variant does not break a cell.
    blocks = models.BooleanField()

    def __str__(self) -> str:
        return self.cause


class Flip(models.Model):
    """A change of a cell's state. A cell's first state is recorded only if it works."""

    test = models.ForeignKey(Test, models.CASCADE, related_name="flips", db_index=False)
    file = models.ForeignKey(TestFile, models.CASCADE, related_name="flips")
    platform = models.ForeignKey(Platform, models.CASCADE, related_name="+", db_index=False)
    mode = models.CharField(max_length=40)
    commit = models.ForeignKey(Commit, models.PROTECT, related_name="+", db_index=False)
    was = models.CharField(max_length=20, choices=State, blank=True)  # empty before the first
    now = models.CharField(max_length=20, choices=State)
    at = models.DateTimeField()

    class Meta:
        indexes = [
            models.Index(fields=["platform", "mode", "test"], name="flip_by_cell"),
            # It holds all that the trend reads.
            models.Index(
                fields=["platform", "mode", "commit", "was", "now", "file", "test"],
                name="flip_by_commit",
            ),
            models.Index(
                fields=["platform", "at"], condition=~models.Q(was=""), name="flip_by_age"
            ),
        ]

    def __str__(self) -> str:
        return f"{self.mode}: {self.was} → {self.now}"
