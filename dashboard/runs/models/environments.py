"""Where and how tests can run."""

import hashlib
from datetime import timedelta

from django.db import models
from django.utils import timezone
from django.utils.translation import gettext

import runner
from dashboard.runs import wordings
from runner.worker.protocol import environment_key, job_queue

PRESENCE_LASTS = timedelta(seconds=30)


class Platform(models.Model):
    name = models.TextField(unique=True)
    device = models.TextField()
    cuda = models.TextField(blank=True)
    cinn = models.BooleanField()
    # Where the builds of commits are: addresses with {sha}, and for pull requests also {pr}.
    wheel_template = models.TextField(blank=True)
    pull_wheel_template = models.TextField(blank=True)
    # The installed build whose results make this platform's progress.
    reference = models.ForeignKey("Environment", models.PROTECT, null=True, related_name="+")
    reference_pinned = models.BooleanField(default=False)  # so `up` and schedules leave it alone
    target_mode = models.CharField(max_length=40, blank=True)  # empty for the furthest it can run
    target_date = models.DateField(null=True, blank=True)
    hidden_modes = models.JSONField(default=list, blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    @property
    def reference_version(self) -> str:
        return self.reference.paddle if self.reference else ""


class EnvironmentQuerySet(models.QuerySet["Environment"]):
    def online(self) -> "EnvironmentQuerySet":
        """The environments that a worker offers now, newest first."""
        offered = self.filter(
            offers__worker__seen_at__gt=timezone.now() - PRESENCE_LASTS
        ).distinct()
        return offered.select_related("platform__reference").order_by("-id")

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
            "sandboxed": probed.sandbox is not None,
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
    sandboxed = models.BooleanField()
    # The installed environment that workers lay a wheel or a change to Paddle's Python over.
    host = models.ForeignKey("self", models.PROTECT, null=True, related_name="+")
    python_base = models.CharField(max_length=64, blank=True)  # the commit that the change is to
    python_change = models.JSONField(default=dict)  # by path, git's hashes before and after

    objects = EnvironmentQuerySet.as_manager()

    def __str__(self) -> str:
        return gettext("Paddle %(version)s on %(platform)s") % {
            "version": self.paddle,
            "platform": self.platform,
        }

    @property
    def build(self) -> tuple[str, ...]:
        """Equal for two interpreters that have the same versions, wherever they are installed."""
        return self.paddle, self.paddle_commit, self.numpy, self.python

    @property
    def is_reference(self) -> bool:
        reference = self.platform.reference
        return reference is not None and reference.build == self.build

    @property
    def is_pinned(self) -> bool:
        return self.platform.reference_pinned and self.is_reference

    @property
    def offered(self) -> "Environment":
        return self.host or self

    @property
    def overlay_note(self) -> str:
        """What the reader must know about a change that was tested without a build."""
        if not self.python_change:
            return ""
        files, version = wordings.some_of(list(self.python_change)), self.paddle.rpartition("+")[0]
        return wordings.OVERLAID(files=files, base=self.python_base[:10], version=version)

    @property
    def queue(self) -> str:
        return job_queue(self.offered.key)

    def with_wheel(self, commit: str) -> "Environment":
        """This environment with a commit's own wheel, which a worker verifies before use."""
        key = hashlib.sha256(f"{self.key} {commit}".encode()).hexdigest()[:16]
        return self.derived(key, paddle=commit[:10], paddle_commit=commit)

    def derived(self, key: str, **differences: object) -> "Environment":
        same = [
            "platform",
            "paddle_commit",
            "interpreter",
            "numpy",
            "python",
            "default_mode",
            "network_off",
            "sandboxed",
        ]
        facts = {name: getattr(self, name) for name in same} | differences | {"host": self.offered}
        return Environment.objects.get_or_create(key=key, defaults=facts)[0]


class CustomMode(models.Model):
    """A base mode plus flags. Results refer to it by name, so it cannot change once it has run."""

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
