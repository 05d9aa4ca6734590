"""The latest figures of each call site on the tracked branch, derived from results."""

from typing import Any

from django.db import models
from django.db.models import Q

from dashboard.catalog.models import Commit, Test
from dashboard.messages import MessageField
from dashboard.runs.models.environments import Environment, Platform
from dashboard.runs.models.fields import FigureField
from dashboard.runs.models.results import Result

UNINDEXED: dict[str, Any] = {"null": True, "related_name": "+", "db_index": False}

NEAR = 0.5  # of the tolerance
GROWN = 2  # times
LOOSE = 1000  # times
LISTED = (  # the few call sites that any list of numerics can hold
    Q(tolerance_used__gte=NEAR)
    | Q(growth__gte=GROWN)
    | Q(is_loose=True)
    | Q(zeros_pass=True)
    | Q(rescued_by__gt="")
)


class CallSite(models.Model):
    test = models.ForeignKey(Test, models.CASCADE, related_name="call_sites", db_index=False)
    platform = models.ForeignKey(Platform, models.CASCADE, related_name="+", db_index=False)
    mode = models.CharField(max_length=40)
    variant = models.CharField(max_length=40, blank=True)
    name = models.TextField()

    result = models.ForeignKey(Result, models.DO_NOTHING, related_name="+", db_index=False)
    commit = models.ForeignKey(Commit, models.PROTECT, related_name="+", db_index=False)
    file = models.TextField()
    line = models.PositiveIntegerField()
    dtype = models.CharField(max_length=40)
    max_abs_diff = FigureField(null=True)
    tolerance_used = FigureField(null=True)
    atol = FigureField(null=True)
    rtol = FigureField(null=True)
    scale = FigureField(null=True)
    passed = models.BooleanField()
    zeros_pass = models.BooleanField()

    # Diffs under the default seed, since another seed's would differ by chance.
    usual_commit = models.ForeignKey(Commit, models.PROTECT, **UNINDEXED)
    usual_environment = models.ForeignKey(Environment, models.PROTECT, **UNINDEXED)
    usual_diff = models.FloatField(null=True)
    lowest_commit = models.ForeignKey(Commit, models.PROTECT, **UNINDEXED)
    lowest_environment = models.ForeignKey(Environment, models.PROTECT, **UNINDEXED)
    lowest_diff = models.FloatField(null=True)
    growth = models.FloatField(null=True)  # usual_diff divided by lowest_diff

    # The worst diffs ever seen, whatever the seed.
    peak_abs = models.FloatField(default=0)
    peak_rel = models.FloatField(default=0)
    peak_used = models.FloatField(default=0)  # share of today's tolerance, or an upper bound
    slack = models.FloatField(default=0)  # how many times tighter the tolerance could be
    is_loose = models.BooleanField(default=False)  # no mode or variant ever came near its limit

    former_atol = FigureField(null=True)  # before the tolerance last changed
    former_rtol = FigureField(null=True)
    rescued_by = MessageField(blank=True)  # how the tolerance grew, if the check needed that

    class Meta:
        db_table = "runs_site"
        indexes = [models.Index(fields=["platform"], condition=LISTED, name="listed_sites")]
        constraints = [
            models.UniqueConstraint(
                fields=["test", "platform", "mode", "variant", "name"], name="one_site"
            )
        ]

    def __str__(self) -> str:
        return self.name
