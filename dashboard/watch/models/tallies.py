from django.db import models

from dashboard.catalog.models import Commit
from dashboard.runs.models import Platform


class CommitTally(models.Model):
    """What the runs at one commit found. Counting results is too slow for a page."""

    commit = models.ForeignKey(Commit, models.CASCADE, related_name="+", db_index=False)
    platform = models.ForeignKey(Platform, models.CASCADE, related_name="+", db_index=False)
    states = models.JSONField()  # the number of tests, by mode and state
    import_errors = models.PositiveIntegerField()  # files
    runs = models.PositiveIntegerField()  # how many had ended, which tells when to count again

    class Meta:
        verbose_name_plural = "commit tallies"
        constraints = [models.UniqueConstraint(fields=["commit", "platform"], name="one_tally")]

    def __str__(self) -> str:
        return f"{self.commit} on {self.platform}"
