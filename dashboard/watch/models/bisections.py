from typing import NamedTuple

from django.conf import settings
from django.db import models
from django.utils.translation import gettext_lazy as _

from dashboard.catalog.models import Repository, Test
from dashboard.catalog.names import TestName
from dashboard.history.subjects import CommitSubject
from dashboard.links import link
from dashboard.messages import MessageField
from dashboard.runs.models import Environment, Run
from dashboard.watch.models.regressions import Regression

MAX_NAMED = 30


class NamedCommit(NamedTuple):
    sha: str
    pr: int | None
    title: str

    @classmethod
    def of(cls, sha: str, subject: str) -> "NamedCommit":
        parsed = CommitSubject.parse(subject)
        return cls(sha, parsed.pr, parsed.title)


class Bisection(models.Model):
    class Outcome(models.TextChoices):
        FOUND = "found", _("culprit found")
        RANGE = "range", _("narrowed to a range")
        BUILD = "build", _("it takes builds to tell")
        FLAKY = "flaky", _("flaky, so nobody is blamed")
        UNCONFIRMED = "unconfirmed", _("not reproduced")
        STOPPED = "stopped", _("stopped")

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="bisections")
    regression = models.ForeignKey(Regression, models.CASCADE, null=True, related_name="bisections")
    test_name = models.TextField()  # as on the command line, with its file's path at the bad end
    mode = models.CharField(max_length=40)
    commits = models.JSONField()  # hashes along the mainline, from the good end to the bad one
    environment = models.ForeignKey(Environment, models.PROTECT, related_name="+")  # installed
    wheel_template = models.TextField(blank=True)  # empty if one build runs every commit
    # Without wheels: Paddle's Python, as each commit changed it, is laid over the installed build.
    lays_python_over = models.BooleanField(default=False)
    call_site = models.TextField(blank=True)  # whose diff it follows, if it follows one
    diff_limit = models.FloatField(null=True)  # above which that diff is bad
    origin = models.CharField(max_length=20, choices=Run.Origin)
    started_by = models.ForeignKey(
        settings.AUTH_USER_MODEL, models.SET_NULL, null=True, related_name="+"
    )
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True, db_index=True)
    outcome = models.CharField(max_length=20, choices=Outcome, blank=True)
    explanation = MessageField(blank=True)
    culprit = models.CharField(max_length=64, blank=True, db_index=True)
    candidates = models.JSONField(default=list)  # hashes and subjects; the culprit's alone if found
    blamed = models.ManyToManyField(Test, related_name="blamed_by")  # seen to break at the culprit

    class Meta:
        ordering = ["-id"]
        constraints = [
            models.UniqueConstraint(
                fields=["regression"],
                condition=models.Q(finished_at=None),
                name="one_open_bisection",
            )
        ]

    def __str__(self) -> str:
        return _("Bisection %(number)s") % {"number": self.id}

    def get_absolute_url(self) -> str:
        return link("bisection", self.id)

    @property
    def name(self) -> TestName:
        return TestName.parse(self.test_name)

    @property
    def tests_source(self) -> bool:
        """Whether a commit runs with its own changes to Paddle's source."""
        return bool(self.wheel_template) or self.lays_python_over

    @property
    def named_candidates(self) -> list[NamedCommit]:
        return [NamedCommit.of(*each) for each in self.candidates[:MAX_NAMED]]

    @property
    def more_candidates(self) -> int:
        return len(self.candidates[MAX_NAMED:])


class BisectionStep(models.Model):
    """One try of a commit. A commit is tried again to confirm it."""

    class Outcome(models.TextChoices):
        PASS = "pass", _("passes")
        FAIL = "fail", _("fails")
        IMPORT_ERROR = "import_error", _("fails to import")
        FLAKY = "flaky", _("both passes and fails")
        UNTESTABLE = "untestable", _("cannot be tested")

    bisection = models.ForeignKey(Bisection, models.CASCADE, related_name="steps")
    position = models.PositiveIntegerField()  # in the bisection's `commits`
    is_confirmation = models.BooleanField()
    run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="+")
    path = models.TextField(blank=True)  # of the test's file at that commit
    outcome = models.CharField(max_length=20, choices=Outcome, blank=True)  # empty while it runs
    detail = MessageField(blank=True)  # the failure's cause, or why it cannot be tested
    diffs = models.JSONField(
        default=dict
    )  # by call site, the least and the greatest of its repeats

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["bisection", "position", "is_confirmation"], name="one_bisection_step"
            )
        ]

    def __str__(self) -> str:
        return f"{self.position}: {self.outcome}"

    @property
    def sha(self) -> str:
        return str(self.bisection.commits[self.position])
