"""The hosts that take jobs."""

from django.db import models
from django.utils import timezone

from dashboard.accounts.tokens import hashed
from dashboard.messages import MessageField, MessagesField
from dashboard.runs.models.environments import PRESENCE_LASTS, Environment
from runner.worker.protocol import SlotFacts


class WorkerQuerySet(models.QuerySet["Worker"]):
    def with_token(self, token: str) -> "Worker | None":
        return self.filter(token_hash=hashed(token), revoked_at=None).first()


class Worker(models.Model):
    name = models.CharField(max_length=100, unique=True)
    token_hash = models.CharField(max_length=64, unique=True)
    former_hashes = models.JSONField(default=list)  # kept so that an old token cannot come back
    revoked_at = models.DateTimeField(null=True)
    # What the worker last reported about itself.
    seen_at = models.DateTimeField(null=True)
    presence_hash = models.CharField(max_length=64, blank=True)
    host = models.TextField(blank=True)
    slots = models.JSONField(default=list)
    problem = MessageField(blank=True)

    objects = WorkerQuerySet.as_manager()

    class Meta:
        ordering = ["name"]

    def __str__(self) -> str:
        return self.name

    @property
    def is_online(self) -> bool:
        return bool(self.slots and self.seen_at and self.seen_at > timezone.now() - PRESENCE_LASTS)

    def slot_facts(self) -> list[SlotFacts]:
        return [SlotFacts.model_validate(slot) for slot in self.slots]


class OfferQuerySet(models.QuerySet["Offer"]):
    def online(self) -> "OfferQuerySet":
        offers = self.filter(worker__seen_at__gt=timezone.now() - PRESENCE_LASTS)
        return offers.select_related("worker", "environment__platform__reference")


class Offer(models.Model):
    """A worker takes jobs for an environment, for as long as it keeps saying so."""

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="offers")
    environment = models.ForeignKey(Environment, models.CASCADE, related_name="offers")
    unavailable = MessagesField()  # the self-check's reasons, which can differ between hosts
    why_no_sandbox = MessageField(blank=True)

    objects = OfferQuerySet.as_manager()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["worker", "environment"], name="one_offer")]

    def __str__(self) -> str:
        return f"{self.worker}: {self.environment}"

    def slots(self) -> set[int]:
        numbered = enumerate(self.worker.slots)
        return {number for number, slot in numbered if self.environment.key in slot["environments"]}
