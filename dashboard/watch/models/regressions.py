from django.db import models
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from dashboard.catalog.models import Commit, Repository, Test
from dashboard.links import link
from dashboard.messages import MessagesField
from dashboard.runs.models import Environment, Job, Platform


class Regression(models.Model):
    """Tests that were migrated, and broke at one commit for one cause."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="regressions")
    platform = models.ForeignKey(Platform, models.PROTECT, related_name="+")
    cause = models.TextField(blank=True)  # without its place, if that differs between its tests
    is_import_error = models.BooleanField(default=False)
    # The newest commit at which one of its tests was last migrated.
    good_commit = models.ForeignKey(Commit, models.PROTECT, related_name="+")
    good_environment = models.ForeignKey(Environment, models.PROTECT, related_name="+")
    bad_commit = models.ForeignKey(Commit, models.PROTECT, related_name="+")
    bad_environment = models.ForeignKey(Environment, models.PROTECT, related_name="+")
    is_scheduled = models.BooleanField()  # the scheduler's run found it
    suspects = MessagesField(default=list)  # `Suspect`s, the likeliest first
    commit_count = models.PositiveIntegerField(null=True)  # in its range; null until they are read
    # Set if that regression's culprit turned out not to explain these tests.
    split_from = models.ForeignKey("self", models.SET_NULL, null=True, related_name="splits")
    broke_at = models.DateTimeField()  # when the failure was first measured
    opened_at = models.DateTimeField(default=timezone.now)
    closed_at = models.DateTimeField(null=True, db_index=True)

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return _("Regression %(number)s") % {"number": self.id}

    def get_absolute_url(self) -> str:
        return link("regression", self.id)

    @property
    def build_changed(self) -> bool:
        return self.good_environment.build != self.bad_environment.build


class RegressedCell(models.Model):
    """One test, in one mode, of a regression."""

    class Ending(models.TextChoices):
        FIXED = "fixed", _("passes again")
        SILENCED = "silenced", _("no longer broken, but not migrated")
        GONE = "gone", _("no longer on the branch")

    regression = models.ForeignKey(Regression, models.CASCADE, related_name="cells")
    test = models.ForeignKey(Test, models.CASCADE, related_name="regressed_cells")
    platform = models.ForeignKey(Platform, models.PROTECT, related_name="+", db_index=False)
    mode = models.CharField(max_length=40)
    good_commit = models.ForeignKey(Commit, models.PROTECT, related_name="+", db_index=False)
    good_environment = models.ForeignKey(
        Environment, models.PROTECT, related_name="+", db_index=False
    )
    cause = models.TextField(blank=True)
    # The job that first saw it fail.
    job = models.ForeignKey(Job, models.PROTECT, related_name="+", db_index=False)
    ending = models.CharField(max_length=20, choices=Ending, blank=True)
    ended_by = models.ForeignKey(
        Commit, models.PROTECT, null=True, related_name="+", db_index=False
    )

    class Meta:
        constraints = [
            models.UniqueConstraint(
                fields=["test", "platform", "mode"],
                condition=models.Q(ending=""),
                name="one_open_regression",
            )
        ]

    def __str__(self) -> str:
        return f"{self.test} in {self.mode}"
