from django.db import models
from django.utils.translation import gettext_lazy as _

from dashboard.catalog.models import Repository
from dashboard.history.source.modes import EnabledModes
from dashboard.history.source.tolerances import DIGITS
from dashboard.keeping import Versioned
from dashboard.links import link
from dashboard.messages import MessageField

# Raise it when the same commits would be read differently. Stored histories are then read again.
READER_VERSION = 1
REPLACEMENT = ""  # the `rev` of a history that is being read to replace an outdated one
DIRECTIONS = {"loosened": _("loosened"), "tightened": _("tightened")}


class HistoryQuerySet(models.QuerySet["History"]):
    def shown(self, repository: Repository) -> "History | None":
        """The history that pages show: the tracked branch's, or the newest if none is served."""
        own = self.filter(repository=repository).exclude(rev=REPLACEMENT)
        return (own.filter(rev=repository.rev) if repository.served_at else own).last()


class History(Versioned, models.Model):
    """What has been read of one branch."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="histories")
    rev = models.TextField()
    since = models.TextField(blank=True)  # the date from which `start` was found, if any
    start = models.CharField(max_length=64, blank=True)  # empty if it starts with the root commit
    tip = models.CharField(max_length=64, blank=True)  # empty until the reading is complete
    read = models.PositiveIntegerField(default=0)  # how many steps have been read
    total = models.PositiveIntegerField(default=0)
    problem = MessageField(blank=True)  # why the last reading stopped
    reader_version = models.PositiveSmallIntegerField(default=0)

    objects = HistoryQuerySet.as_manager()

    class Meta:
        verbose_name_plural = "histories"
        constraints = [models.UniqueConstraint(fields=["repository", "rev"], name="one_history")]

    def __str__(self) -> str:
        return f"{self.repository} at {self.rev}"

    @property
    def is_outdated(self) -> bool:
        return self.reader_version != READER_VERSION

    def version(self) -> tuple[str, str, int] | None:
        """Of its steps and tests, but not of their ids, which a second reading changes."""
        return (self.start, self.tip, self.reader_version) if self.tip else None


class HistoryStep(models.Model):
    """One commit of the mainline. The code calls it a step."""

    history = models.ForeignKey(History, models.CASCADE, related_name="steps", db_index=False)
    position = models.PositiveIntegerField()
    sha = models.CharField(max_length=64, db_index=True)
    committed_at = models.DateTimeField()
    title = models.TextField()
    author = models.TextField(blank=True)
    pr = models.PositiveIntegerField(null=True, db_index=True)
    is_revert = models.BooleanField(default=False)
    reverts = models.PositiveIntegerField(null=True)  # the number of the PR that it reverts
    is_start = models.BooleanField(default=False)  # its changes list the tests that existed

    class Meta:
        db_table = "history_step"
        ordering = ["position"]
        constraints = [models.UniqueConstraint(fields=["history", "position"], name="one_step")]

    def __str__(self) -> str:
        return f"#{self.pr}" if self.pr else self.sha[:10]

    def get_absolute_url(self) -> str:
        if self.pr:
            return link("history-pr", self.pr)
        return link("history-commit", self.sha)


class Tag(models.Model):
    """A tag in a commit's subject, such as `[Dy2St]`. Commits with one tag form a series."""

    step = models.ForeignKey(HistoryStep, models.CASCADE, related_name="tags")
    series = models.TextField(db_index=True)  # the same for every spelling
    name = models.TextField()

    def __str__(self) -> str:
        return self.name


class TestFields(models.Model):
    """The name, family and enabled modes of a test."""

    file = models.TextField()
    class_name = models.TextField()
    case = models.TextField()
    family = models.CharField(max_length=20)
    modes = models.CharField(max_length=40, blank=True)  # such as `legacy pir?`; `?` is unknown

    class Meta:
        abstract = True

    def __str__(self) -> str:
        return f"{self.class_name}::{self.case}"

    @property
    def enabled(self) -> EnabledModes:
        return EnabledModes.parse(self.modes)


class SourceTest(TestFields):
    """A test as git has it, followed through moves and renames. The fields hold its last state."""

    history = models.ForeignKey(History, models.CASCADE, related_name="tests", db_index=False)
    exists = models.BooleanField(default=True)

    class Meta:
        db_table = "history_test"
        indexes = [
            models.Index(
                fields=["history", "file", "class_name", "case"], name="history_test_by_name"
            )
        ]


class Change(TestFields):
    """What one commit did to one test. The inherited fields hold the test's state afterwards."""

    class Kind(models.TextChoices):
        ADDED = "added"
        CHANGED = "changed"
        REMOVED = "removed"

    class Cause(models.TextChoices):
        EDIT = "edit", _("by an edit")
        LIST = "list", _("by the white list")
        LIST_EDIT = "list_edit", _("by the white list and an edit")
        CMAKE = "cmake", _("by CMake's flags")
        HARNESS = "harness", _("by the harness or its lists")
        DEFAULT = "default", _("by the default IR")
        UNREAD = "unread", _("by a file that could not be read or found")

    step = models.ForeignKey(HistoryStep, models.CASCADE, related_name="changes")
    test = models.ForeignKey(SourceTest, models.CASCADE, related_name="changes")
    kind = models.CharField(max_length=10, choices=Kind)
    old_modes = models.CharField(max_length=40, blank=True)
    cause = models.CharField(max_length=10, choices=Cause, blank=True)  # of a change of modes
    edited = models.BooleanField(default=False)
    old_file = models.TextField(blank=True)  # if it moved
    old_name = models.TextField(blank=True)  # if it was renamed

    @property
    def is_registration(self) -> bool:
        """Whether CMake began or ceased to register the test's file."""
        return EnabledModes.parse(self.old_modes).left_out != self.enabled.left_out

    @property
    def switched(self) -> dict[str, bool | None]:
        """Each mode that changed, and whether it is now enabled. None is unknown."""
        return EnabledModes.parse(self.old_modes).changes_to(self.enabled)


def as_written(value: float | None) -> str:
    if value is None:
        return str(_("exact"))
    if not 0 < value < 0.1:
        return f"{value:g}"
    mantissa, exponent = f"{value:.5e}".split("e")
    return f"{mantissa.rstrip('0').rstrip('.')}e{int(exponent)}"


class ToleranceChange(models.Model):
    step = models.ForeignKey(HistoryStep, models.CASCADE, related_name="tolerance_changes")
    file = models.TextField(db_index=True)  # as at that step
    function = models.TextField()  # a dotted path, or `<module>`
    parameter = models.TextField()
    old = models.FloatField(null=True)  # null is exact equality
    new = models.FloatField(null=True)
    loosened = models.BooleanField()
    tests = models.ManyToManyField(SourceTest, "tolerance_changes", through="ToleranceUse")

    def __str__(self) -> str:
        return f"{self.function}: {self.parameter} {self.direction}"

    @property
    def direction(self) -> str:
        return "loosened" if self.loosened else "tightened"

    @property
    def direction_label(self) -> str:
        return str(DIRECTIONS[self.direction])

    @property
    def factor(self) -> float | None:
        """How many times looser or tighter it became. None for exact equality, 0 or digits."""
        if not self.old or not self.new or self.parameter in DIGITS:
            return None
        return round(max(self.old / self.new, self.new / self.old), 2)


class ToleranceUse(models.Model):
    """A test runs the code in which a tolerance changed."""

    tolerancechange = models.ForeignKey(ToleranceChange, models.CASCADE, related_name="+")
    test = models.ForeignKey(SourceTest, models.CASCADE, related_name="+")

    class Meta:
        db_table = "history_tolerancechange_tests"
        unique_together = [("tolerancechange", "test")]

    def __str__(self) -> str:
        return f"{self.test}: {self.tolerancechange}"


class Move(models.Model):
    step = models.ForeignKey(HistoryStep, models.CASCADE, related_name="moves")
    old = models.TextField()
    new = models.TextField(db_index=True)

    def __str__(self) -> str:
        return f"{self.old} → {self.new}"


class Tally(models.Model):
    """How many tests with these modes a step added to a folder. The burn-up is their sum."""

    step = models.ForeignKey(HistoryStep, models.CASCADE, related_name="tallies")
    folder = models.TextField()
    family = models.CharField(max_length=20)
    modes = models.CharField(max_length=40, blank=True)
    added = models.IntegerField()

    def __str__(self) -> str:
        return f"{self.folder} {self.modes} {self.added:+}"


class Gap(models.Model):
    """A version of a file, or a commit, that could not be read."""

    step = models.ForeignKey(HistoryStep, models.CASCADE, related_name="gaps")
    path = models.TextField(blank=True)
    blob = models.CharField(max_length=64, blank=True)
    reason = MessageField()
    fallback = models.CharField(max_length=64, blank=True)  # the last blob that could be read

    def __str__(self) -> str:
        return f"{self.path}: {self.reason}".removeprefix(": ")


class SourceFile(models.Model):
    """A Python file at the last commit. Its imports are kept, so that resuming parses little."""

    history = models.ForeignKey(History, models.CASCADE, related_name="files", db_index=False)
    path = models.TextField()
    needs = models.JSONField(default=list)  # the modules that it imports
    is_searched = models.BooleanField(default=False)  # for classes that never run
    suspects = models.JSONField(default=list)  # [class, kind, detail]
    borrowed = models.JSONField(default=list)  # [stem, name], from other test files

    class Meta:
        db_table = "history_file"
        constraints = [models.UniqueConstraint(fields=["history", "path"], name="one_history_file")]

    def __str__(self) -> str:
        return self.path
