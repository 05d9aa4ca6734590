"""Which operator is behind a diff. None of this bears on a state."""

from django.db import models

from dashboard.catalog.models import Test
from dashboard.links import link
from dashboard.messages import MessagesField
from dashboard.runs.models.jobs import Job, Run
from dashboard.runs.models.results import Result
from runner.explaining import records


class Explanation(models.Model):
    job = models.ForeignKey(Job, models.CASCADE, related_name="explanations", db_index=False)
    test = models.ForeignKey(Test, models.PROTECT, related_name="explanations")
    variant = models.CharField(max_length=40, blank=True)
    mode = models.CharField(max_length=40)
    operator = models.CharField(max_length=100, blank=True)  # that the diff is put down to
    details = MessagesField()  # the record's small fields
    before = models.TextField(blank=True)
    after = models.TextField(blank=True)
    call = models.JSONField(null=True)  # what its script is made from
    has_script = models.BooleanField()

    class Meta:
        ordering = ["id"]
        constraints = [
            models.UniqueConstraint(
                fields=["job", "test", "variant", "mode"], name="one_explanation"
            )
        ]

    def __str__(self) -> str:
        return f"{self.test} in {self.mode}"

    def get_absolute_url(self) -> str:
        return link("explanation", self.id)

    def record(self) -> records.Explanation:
        """Without its programs and its script."""
        return records.Explanation.model_validate(self.details)

    def document(self) -> dict[str, object]:
        fields = self.record().model_dump(mode="json", exclude={"kind", "call"})
        return fields | {"before": self.before, "after": self.after}


class ExplanationRequest(models.Model):
    """The latest run that was started to explain a result."""

    result = models.OneToOneField(Result, models.CASCADE, related_name="explanation_request")
    run = models.ForeignKey(Run, models.CASCADE, related_name="+")

    def __str__(self) -> str:
        return f"Explain result {self.result_id}"
