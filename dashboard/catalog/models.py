import hashlib
import posixpath
import re
from pathlib import Path

from django.conf import settings
from django.db import models, transaction

from dashboard.catalog.git import Git, without_password
from dashboard.messages import MessageField


def is_url(source: str) -> bool:
    return bool(re.match(r"(https?|ssh|git|file)://|\w[\w.-]*@[\w.-]+:", source))


class RepositoryQuerySet(models.QuerySet["Repository"]):
    def current(self) -> "Repository | None":
        """The site shows one repository: the last one served, or else the newest."""
        latest = models.F("served_at").desc(nulls_last=True)
        return self.select_related("tip").order_by(latest, "-id").first()


class Repository(models.Model):
    source = models.TextField(unique=True)  # a URL, or an absolute path
    rev = models.TextField(default="HEAD")  # the tracked branch, or a fixed commit
    tip = models.ForeignKey("Commit", models.SET_NULL, null=True, related_name="+")
    is_example = models.BooleanField(default=False)
    served_at = models.DateTimeField(null=True)
    follow_error = MessageField(blank=True)  # why the tip may be out of date
    fetch_error = MessageField(blank=True)
    changes = models.PositiveBigIntegerField(default=0)  # open pages refresh when it grows

    objects = RepositoryQuerySet.as_manager()

    def __str__(self) -> str:
        return posixpath.basename(self.address).removesuffix(".git")

    @property
    def address(self) -> str:
        return without_password(self.source)

    @property
    def is_remote(self) -> bool:
        return is_url(self.source)

    @property
    def git(self) -> Git:
        folder = self._kept_in("clones") if self.is_remote else Path(self.source)
        return Git(folder, self.pulls_git.folder / "objects")

    @property
    def pulls_git(self) -> Git:
        """The repository, in the data folder, into which pull requests are fetched."""
        return Git(self._kept_in("pulls"))

    def _kept_in(self, folder: str) -> Path:
        name = hashlib.sha256(self.source.encode()).hexdigest()[:16]
        return Path(settings.HOME, folder, f"{name}.git")

    def touch(self) -> None:
        row = Repository.objects.filter(id=self.id)
        transaction.on_commit(lambda: row.update(changes=models.F("changes") + 1))

    def commit_at(self, rev: str) -> "Commit":
        sha = self.git.resolve(rev)
        if known := self.commits.filter(sha=sha, aside=False).first():
            return known
        committed_at, subject = self.git.describe(sha)
        facts = {"subject": subject, "committed_at": committed_at}
        with transaction.atomic():
            # Read the tip under the lock that moving it takes, since `self` may be stale.
            tip = Repository.objects.select_for_update(no_key=True).get(id=self.id).tip
            ancestors = (
                self.git.ancestors(tip.sha) if tip and self.git.contains(tip.sha, sha) else []
            )
            commit, created = self.commits.get_or_create(sha=sha, aside=False, defaults=facts)
            if created and ancestors:
                self.place_commits(ancestors)
                commit.refresh_from_db()
        return commit

    def commit_aside(self, rev: str) -> "Commit":
        sha = self.git.resolve(rev)
        committed_at, subject = self.git.describe(sha)
        facts = {"subject": subject, "committed_at": committed_at}
        return self.commits.get_or_create(sha=sha, aside=True, defaults=facts)[0]

    def place_commits(self, ancestors: list[str]) -> list["Commit"]:
        """Order the known commits along the tip's ancestors. Return those that joined or left."""
        commits = list(self.commits.filter(aside=False).order_by("depth"))
        if self.git.is_shallow():  # commits before the cut stay on the branch
            cut_at, seen = self.git.describe(ancestors[0])[0], set(ancestors)
            earlier = [c for c in commits if c.on_branch and c.committed_at <= cut_at]
            ancestors = [commit.sha for commit in earlier if commit.sha not in seen] + ancestors
        depths = {sha: depth for depth, sha in enumerate(ancestors, 1)}
        moved = [commit for commit in commits if commit.depth != depths.get(commit.sha, 0)]
        joined_or_left = [commit for commit in moved if commit.on_branch != (commit.sha in depths)]
        for commit in moved:
            commit.depth, commit.on_branch = depths.get(commit.sha, 0), commit.sha in depths
        Commit.objects.bulk_update(moved, ["depth", "on_branch"], batch_size=200)
        return joined_or_left

    def files_named(self, paths: list[str]) -> dict[str, "TestFile"]:
        known = set(self.files.values_list("path", flat=True))
        new = [TestFile(repository=self, path=path) for path in paths if path not in known]
        TestFile.objects.bulk_create(new, ignore_conflicts=True)
        wanted = set(paths)
        return {file.path: file for file in self.files.all() if file.path in wanted}


class Commit(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="commits")
    sha = models.CharField(max_length=64)
    subject = models.TextField()
    committed_at = models.DateTimeField()
    # The position on the tracked branch, or 0. Unlike a date, it always grows along a branch.
    depth = models.PositiveIntegerField(default=0)
    on_branch = models.BooleanField(default=False)  # the tracked tip, or one of its ancestors
    # Checks and scratch runs get a second row for a commit, never on the branch, so that they
    # cannot move progress.
    aside = models.BooleanField(default=False)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repository", "sha", "aside"], name="one_commit")
        ]

    def __str__(self) -> str:
        return self.sha[:10]


class Registration(models.Model):
    """A directory, glob or file whose tests count towards progress."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="registrations")
    pattern = models.TextField()
    created_at = models.DateTimeField(auto_now_add=True)

    class Meta:
        ordering = ["pattern"]
        constraints = [
            models.UniqueConstraint(fields=["repository", "pattern"], name="one_registration")
        ]

    def __str__(self) -> str:
        return self.pattern


class TestFile(models.Model):
    repository = models.ForeignKey(Repository, models.CASCADE, related_name="files")
    path = models.TextField()
    registered = models.BooleanField(default=False)  # at the tip, and under a registration
    blob = models.CharField(max_length=64, blank=True)  # at the tip, while it is registered
    is_placed = models.BooleanField(default=False)  # set once its path is known to be the tip's

    class Meta:
        constraints = [models.UniqueConstraint(fields=["repository", "path"], name="one_file")]

    def __str__(self) -> str:
        return self.path


class Test(models.Model):
    file = models.ForeignKey(TestFile, models.CASCADE, related_name="tests")
    class_name = models.TextField()
    case = models.TextField()
    family = models.CharField(max_length=20)
    operator = models.TextField(blank=True)  # known once an OpTest has run

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["file", "class_name", "case"], name="one_test")
        ]

    def __str__(self) -> str:
        return f"{self.class_name}::{self.case}"
