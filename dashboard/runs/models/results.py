"""What was measured. These rows are only ever added."""

from django.db import models
from django.utils.translation import gettext_lazy as _

import runner
from dashboard.catalog.models import Commit, Test
from dashboard.links import link
from dashboard.messages import MessageField, MessagesField
from dashboard.runs.models.environments import Environment
from dashboard.runs.models.fields import FigureField
from dashboard.runs.models.jobs import Job, Run
from dashboard.runs.results.tolerances import stored_by_call_site

BULKY = ["ledger", "comparisons", "other_attempts", "traceback", "log"]


class Collection(models.Model):
    """What importing a job's file found."""

    class Status(models.TextChoices):
        OK = "ok", _("collected")
        IMPORT_ERROR = "import_error", _("fails to import")
        NO_CASES = "no_cases", _("has no cases")
        SKIPPED = "skipped", _("skipped")
        NOT_APPLICABLE = "not_applicable", _("not applicable")  # only another kind of build runs it

    job = models.OneToOneField(Job, models.CASCADE, related_name="collection")
    status = models.CharField(max_length=20, choices=Status)
    variants = models.JSONField()  # each test's variants, by the test's id
    enabled = models.JSONField()  # each test's modes, as read before running
    origins = models.JSONField(default=dict)  # where each test's code is written
    doubts = models.JSONField(default=list)  # tests and modes that failed on their first try
    depends_on = models.JSONField()
    unmatched = models.JSONField()  # names that the job asked for, and the file does not have
    expected = models.PositiveIntegerField()
    cause = models.TextField(blank=True)
    traceback = models.TextField(blank=True)
    log = models.TextField(blank=True)
    warnings = MessagesField()

    def __str__(self) -> str:
        return self.get_status_display()


class ResultQuerySet(models.QuerySet["Result"]):
    def brief(self) -> "ResultQuerySet":
        return self.defer(*BULKY)

    def committed(self) -> "ResultQuerySet":
        """Without the results of edited working trees, which say nothing about their commit."""
        return self.exclude(job__run__scratch=Run.Scratch.EDITS)


class Result(models.Model):
    class Finding(models.TextChoices):
        """What comparing the result with an earlier mode's found."""

        MISMATCH = "mismatch"
        DIFF = "diff"
        UNREPEATABLE = "unrepeatable"

    class ValueCheck(models.TextChoices):
        CHECKED = "checked", _("Wrong numbers from this mode would fail it.")
        NO_PROGRAM = "no_program", _("No program of this mode ran.")
        NO_VALUES = "no_values", _("No program of this mode returned numbers.")
        NO_CHECK = "no_check", _("It has no check that could fail.")
        NOT_COMPARED = "not_compared", _("It checks only other things, such as shapes or errors.")
        BOTH_SIDES = "both_sides", _("What it expects comes from this mode too.")
        WIDE_TOLERANCE = "wide_tolerance", _("Its tolerance lets wrong numbers through.")
        UNKNOWN = "unknown", _("Whether wrong numbers would fail it could not be told.")

        @classmethod
        def meaning(cls, checks_values: bool | None) -> list[str]:
            return [each for each in cls.values if runner.checks_values(each) is checks_values]

    job = models.ForeignKey(Job, models.CASCADE, related_name="results", db_index=False)
    test = models.ForeignKey(Test, models.PROTECT, related_name="results", db_index=False)
    # The run's, repeated so that one index finds a test's results at a commit.
    commit = models.ForeignKey(Commit, models.PROTECT, related_name="+", db_index=False)
    environment = models.ForeignKey(Environment, models.PROTECT, related_name="+", db_index=False)
    variant = models.CharField(max_length=40, blank=True)
    mode = models.CharField(max_length=40)
    enabled = models.BooleanField()
    start = models.CharField(max_length=20)
    outcome = models.CharField(max_length=20)
    proof = models.CharField(max_length=20, blank=True)
    value_check = models.CharField(max_length=20, choices=ValueCheck, blank=True, default="")
    value_key = models.CharField(max_length=24, blank=True, default="")
    observed = models.JSONField()
    assertions = models.PositiveBigIntegerField()
    asked = models.BooleanField()
    kernels = models.PositiveIntegerField(null=True)
    graph_breaks = models.PositiveIntegerField(null=True)
    fallbacks = models.PositiveIntegerField(null=True)
    max_abs_diff = FigureField(null=True)
    max_rel_diff = FigureField(null=True)
    tolerance_used = FigureField(null=True)
    cause = models.TextField(blank=True)
    note = MessageField(blank=True)
    signal = models.CharField(max_length=40, blank=True)
    order_dependent = models.BooleanField()
    flaky = models.BooleanField(default=False)
    seed = models.PositiveBigIntegerField(default=0)
    operator = models.TextField(blank=True)
    precision = models.CharField(max_length=20, blank=True)
    tested_precision = models.CharField(max_length=20, blank=True)
    dtypes = models.JSONField(default=list)
    takes_decorator = models.BooleanField(null=True)
    passing_tolerance = models.JSONField(null=True)
    across = models.JSONField(null=True)
    # From `across`, so that lists need not read it.
    across_finding = models.CharField(max_length=20, choices=Finding, blank=True)
    across_diff = FigureField(null=True)
    seconds = models.FloatField()
    created_at = models.DateTimeField(auto_now_add=True)
    ledger = models.JSONField(null=True)
    comparisons = models.JSONField()
    other_attempts = MessagesField()
    traceback = models.TextField(blank=True)
    log = models.TextField(blank=True)

    objects = ResultQuerySet.as_manager()

    class Meta:
        ordering = ["id"]
        indexes = [
            models.Index(fields=["test", "commit"], name="result_by_test"),
            models.Index(fields=["job", "across_finding"], name="result_by_finding"),
            models.Index(fields=["job", "outcome"], name="result_by_outcome"),
            models.Index(fields=["job", "value_check"], name="result_by_value_check"),
        ]
        constraints = [
            # A report may arrive twice, and a job may be attempted again.
            models.UniqueConstraint(fields=["job", "test", "variant", "mode"], name="one_result")
        ]

    def __str__(self) -> str:
        return f"{self.mode}: {self.outcome}"

    def get_absolute_url(self) -> str:
        return link("result", self.id)

    @classmethod
    def finding_of(cls, across: runner.Across) -> str:
        if not across.repeats:
            return cls.Finding.UNREPEATABLE
        if across.mismatches:
            return cls.Finding.MISMATCH
        return cls.Finding.DIFF if across.differs else ""

    @property
    def has_failed(self) -> bool:
        return self.outcome in runner.FAILING

    @property
    def checks_values(self) -> bool | None:
        return runner.checks_values(self.value_check)

    def by_call_site(self) -> dict[str, runner.Comparison]:
        return stored_by_call_site(self.comparisons, self.outcome)

    def across_record(self) -> runner.Across | None:
        return runner.Across.model_validate(self.across) if self.across else None

    def record(self) -> runner.Result:
        fields = {name: getattr(self, name) or None for name in ("proof", "cause", "signal")}
        names = {"file": self.job.path, "class": self.test.class_name, "case": self.test.case}
        return runner.Result.model_validate(vars(self) | fields | names)
