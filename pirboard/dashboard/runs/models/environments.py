"""Where and how tests can run."""

import hashlib
import secrets
from datetime import timedelta

from django.db import models, transaction
from django.utils import timezone

from pirboard import runner
from pirboard.worker.protocol import environment_key, job_queue

OFFER_LASTS = timedelta(seconds=45)


class Platform(models.Model):
    name = models.TextField(unique=True)
    device = models.TextField()
    cuda = models.TextField(blank=True)
    cinn = models.BooleanField()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name


class EnvironmentQuerySet(models.QuerySet["Environment"]):
    def online(self) -> "EnvironmentQuerySet":
        """Those that a worker offers now, newest first."""
        offers = Offer.objects.filter(seen_at__gt=timezone.now() - OFFER_LASTS)
        offered = self.filter(id__in=offers.values("environment"))
        return offered.select_related("platform").order_by("-id")

    def record(self, probed: runner.Environment) -> "Environment":
        facts = probed.platform.model_dump() | {"cuda": probed.platform.cuda or ""}
        platform, _ = Platform.objects.get_or_create(name=probed.platform.name, defaults=facts)
        details = {
            "platform": platform,
            "interpreter": probed.interpreter,
            "paddle": probed.build.paddle,
            "paddle_commit": probed.build.commit,
            "numpy": probed.build.numpy,
            "python": probed.build.python,
            "default_mode": probed.default_mode,
            "network_off": probed.network_off,
        }
        return self.get_or_create(key=environment_key(probed), defaults=details)[0]


class Environment(models.Model):
    key = models.CharField(max_length=64, unique=True)
    platform = models.ForeignKey(Platform, models.PROTECT, related_name="environments")
    interpreter = models.TextField()
    paddle = models.TextField()
    paddle_commit = models.TextField()
    numpy = models.TextField()
    python = models.TextField()
    default_mode = models.CharField(max_length=40)
    network_off = models.BooleanField()

    objects = EnvironmentQuerySet.as_manager()

    def __str__(self) -> str:
        return f"Paddle {self.paddle} on {self.platform}"

    @property
    def queue(self) -> str:
        return job_queue(self.key)


def hashed(token: str) -> str:
    """A token is long and random, so a fast hash protects it."""
    return hashlib.sha256(token.encode()).hexdigest()


class WorkerQuerySet(models.QuerySet["Worker"]):
    def with_token(self, token: str) -> "Worker | None":
        return self.filter(token_hash=hashed(token)).first()

    @transaction.atomic
    def issue_token(self, name: str) -> str:
        """The name's earlier token stops working."""
        token = secrets.token_urlsafe(32)
        worker, _ = self.update_or_create(name=name, defaults={"token_hash": hashed(token)})
        worker.offers.all().delete()
        return token


class Worker(models.Model):
    name = models.CharField(max_length=100, unique=True)
    token_hash = models.CharField(max_length=64, unique=True)

    objects = WorkerQuerySet.as_manager()

    def __str__(self) -> str:
        return self.name

    def offer(self, probed: runner.Environment) -> None:
        environment = Environment.objects.record(probed)
        self.offers.update_or_create(environment=environment, defaults={"seen_at": timezone.now()})


class Offer(models.Model):
    """A worker takes jobs for an environment, for as long as it keeps saying so."""

    worker = models.ForeignKey(Worker, models.CASCADE, related_name="offers")
    environment = models.ForeignKey(Environment, models.CASCADE, related_name="offers")
    seen_at = models.DateTimeField()

    class Meta:
        constraints = [models.UniqueConstraint(fields=["worker", "environment"], name="one_offer")]

    def __str__(self) -> str:
        return f"{self.worker}: {self.environment}"


class CustomMode(models.Model):
    """A base mode plus flags. Its results name it, so it never changes once it has any."""

    name = models.CharField(max_length=40, unique=True)
    base = models.CharField(max_length=40)
    flags = models.JSONField()
    removed = models.BooleanField(default=False)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    def record(self) -> runner.Mode:
        return runner.Mode.model_validate(self, from_attributes=True)
