import hashlib
from collections.abc import Iterable
from dataclasses import dataclass

from django.db import models
from django.db.models import Exists, OuterRef, Q
from django.utils.translation import gettext_lazy as _

from dashboard.catalog.models import Repository
from dashboard.grouping import grouped
from dashboard.links import link
from dashboard.runs.models import Result
from dashboard.runs.states import FAILED, State
from dashboard.watch.models.regressions import RegressedCell, Regression
from runner import FAILING


def cause_key(cause: str) -> str:
    return hashlib.sha256(cause.encode()).hexdigest()


@dataclass(frozen=True)
class TriageIndex:
    """Finds the triage of many failures with no further query."""

    by_cell: dict[tuple[int, int, str], "Triage"]  # by test, platform and mode
    by_cause: dict[str, "Triage"]
    regressions_by_cause: dict[str, list["Triage"]]

    def of(self, test: int, platform: int, mode: str, cause: str) -> "Triage | None":
        """The triage of the test's open regression, or else of the cause."""
        return self.by_cell.get((test, platform, mode)) or self.by_cause.get(cause)


class TriageQuerySet(models.QuerySet["Triage"]):
    """The apps below this one reach these methods as `repository.triages`."""

    def current(self) -> "TriageQuerySet":
        return self.filter(regression__closed_at=None)

    def index(self) -> TriageIndex:
        triages = list(self.current())
        owned = {each.regression_id: each for each in triages if each.regression_id}
        cells = RegressedCell.objects.filter(regression__in=owned, ending="")
        rows = cells.values_list("regression", "cause", "test", "platform", "mode")
        causes = grouped(sorted({row[:2] for row in rows}), lambda pair: pair[1])
        return TriageIndex(
            {row[2:]: owned[row[0]] for row in rows},
            {each.cause: each for each in triages if not each.regression_id},
            {cause: [owned[pk] for pk, _ in pairs] for cause, pairs in causes.items()},
        )

    def by_result(self, results: Iterable[int | None]) -> dict[int, "Triage"]:
        index = self.index()
        if not (index.by_cell or index.by_cause):
            return {}
        failures = Result.objects.filter(id__in=set(filter(None, results)), outcome__in=FAILING)
        rows = failures.values_list("id", "test", "environment__platform", "mode", "cause")
        return {row[0]: triage for row in rows if (triage := index.of(*row[1:]))}

    def cells_where(self, condition: Q) -> Q:
        """A condition on cells: that the triage which they show meets `condition`."""
        same = {name: OuterRef(name) for name in ("test", "platform", "mode")}
        regressed = RegressedCell.objects.filter(ending="", **same)
        chosen = self.current().filter(condition)
        causes = chosen.filter(regression=None).values("cause")
        by_cause = Q(state__in=[*FAILED, State.FLAKY], result__cause__in=causes)
        is_owned = Exists(regressed.filter(regression__triage__isnull=False))
        return Q(Exists(regressed.filter(regression__triage__in=chosen))) | (
            by_cause & ~Q(is_owned)
        )

    def mentioning(self, *words: str) -> "TriageQuerySet":
        return self.filter(
            *(Q(owner__icontains=w) | Q(note__icontains=w) | Q(link__icontains=w) for w in words)
        )


class Triage(models.Model):
    """Of one regression, or of every failure that has one cause."""

    class Status(models.TextChoices):
        NEW = "new", _("new")
        KNOWN = "known", _("known")
        WONT_FIX = "wont_fix", _("won't fix")

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="triages")
    regression = models.OneToOneField(Regression, models.CASCADE, null=True, related_name="triage")
    cause = models.TextField(blank=True)
    cause_key = models.CharField(max_length=64)  # a cause may be too long for an index
    status = models.CharField(max_length=20, choices=Status, default=Status.NEW)
    owner = models.CharField(max_length=100, blank=True)  # any name: an owner needs no account
    note = models.TextField(blank=True)
    link = models.TextField(blank=True)
    updated_by = models.TextField()
    updated_at = models.DateTimeField(auto_now=True)

    objects = TriageQuerySet.as_manager()

    class Meta:
        ordering = ["-updated_at"]
        constraints = [
            models.UniqueConstraint(
                fields=["repository", "cause_key"],
                condition=Q(regression=None),
                name="one_triage_of_a_cause",
            )
        ]

    def __str__(self) -> str:
        return ", ".join(filter(None, [str(self.get_status_display()), self.owner]))

    def get_absolute_url(self) -> str:
        return link("triage", self.id)
