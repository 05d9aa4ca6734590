from typing import Any

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Exists, OuterRef, Q, QuerySet
from django.dispatch import receiver
from django.urls import reverse
from django.utils import timezone

from dashboard.catalog.models import Repository, TestFile
from dashboard.catalog.names import matching, named_with
from dashboard.runs.branch.moved_files import merging


class Campaign(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="campaigns")
    name = models.CharField(max_length=100)
    mode = models.CharField(max_length=40)
    tag = models.CharField(max_length=100, blank=True)  # such as [Dy2St], in its PRs' titles
    patterns = models.JSONField(default=list)  # directories and globs, which take in new files
    words = models.CharField(max_length=200, blank=True)  # each test's name must have them all
    family = models.CharField(max_length=20, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["-id"]
        constraints = [models.UniqueConstraint(fields=["repository", "name"], name="one_campaign")]

    def __str__(self) -> str:
        return self.name

    def get_absolute_url(self) -> str:
        return reverse("campaign", args=[self.id])

    @property
    def term(self) -> str:
        """The search term that finds the campaign's tests."""
        return f"campaign:{self.id}"

    def names(self) -> list[str]:
        return [*self.patterns, *map(str, self.members.select_related("file"))]

    def whole_files(self) -> list[str]:
        registered = self.repository.files.filter(registered=True)
        paths = set(registered.values_list("path", flat=True)) if self.patterns else set()
        reading = self.members.filter(class_name="").values_list("file__path", flat=True)
        return sorted({*reading, *(path for p in self.patterns for path in matching(p, paths))})

    def holds(self, path: str = "file__path") -> Q:
        """A condition for the campaign's tests. `path` names the field with a test's path."""
        parts = self.members.exclude(class_name="")
        named = parts.filter(
            Q(case="") | Q(case=OuterRef("case")),
            file__path=OuterRef(path),
            class_name=OuterRef("class_name"),
        )
        inside = Q(**{f"{path}__in": self.whole_files()})
        if parts.exists():
            inside |= Q(Exists(named), **{f"{path}__in": parts.values("file__path")})
        family = Q(family=self.family) if self.family else Q()
        return Q(inside, family, *(named_with(word, path) for word in self.words.split()))

    def files(self) -> QuerySet[TestFile]:
        """Its files at the tip. With `words` or a family, some may hold none of its tests."""
        inside = Q(path__in=self.whole_files()) | Q(id__in=self.members.values("file"))
        return self.repository.files.filter(inside, registered=True)


class Member(models.Model):
    """A file, a class or a method that was named. It stays when its file moves."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="members")
    file = models.ForeignKey(TestFile, models.CASCADE, related_name="+")
    class_name = models.TextField(blank=True)
    case = models.TextField(blank=True)

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return "::".join(filter(None, [self.file.path, self.class_name, self.case]))


class Claim(models.Model):
    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="claims")
    file = models.ForeignKey(TestFile, models.CASCADE, related_name="+")
    user = models.ForeignKey(User, models.CASCADE, related_name="+")
    note = models.CharField(max_length=300, blank=True)
    pr = models.PositiveIntegerField(null=True)
    claimed_at = models.DateTimeField(default=timezone.now)

    class Meta:
        constraints = [models.UniqueConstraint(fields=["campaign", "file"], name="one_claim")]

    def __str__(self) -> str:
        return f"{self.file} by {self.user}"


@receiver(merging)
def follow_merge(stray: TestFile, file: TestFile, **_: Any) -> None:
    Member.objects.filter(file=stray).update(file=file)
    taken = Claim.objects.filter(file=file).values("campaign")
    Claim.objects.filter(file=stray).exclude(campaign__in=taken).update(file=file)
