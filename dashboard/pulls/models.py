from datetime import datetime
from functools import cached_property

from django.conf import settings
from django.contrib.auth.models import User
from django.db import models
from django.utils.translation import gettext
from django.utils.translation import gettext_lazy as _

from dashboard.catalog.models import Commit, Repository
from dashboard.keeping import Versioned
from dashboard.links import link
from dashboard.messages import MessageField, MessagesField
from dashboard.progress.effects.verdicts import ACCEPTABLE, Effect, Verdict
from dashboard.pulls import wordings
from dashboard.pulls.diffs import SourceChanges, ToleranceEdit
from dashboard.runs.models import Job, Platform, Result, Run
from dashboard.runs.states import FAILED, State
from runner.messages import Wording, sentences


class Options(models.Model):
    """What an administrator has chosen for a repository's pull requests."""

    repository = models.OneToOneField(Repository, models.CASCADE, related_name="+")
    platform = models.ForeignKey(Platform, models.SET_NULL, null=True, blank=True, related_name="+")
    posting_since = models.DateTimeField(null=True)  # off while null
    comments_read_at = models.DateTimeField(auto_now_add=True)  # older ones are never obeyed
    # Which pull requests are checked without being asked for.
    recent_days = models.PositiveSmallIntegerField(default=14)
    drafts = models.BooleanField(default=False)
    other_branches = models.BooleanField(default=False)
    # The scheduler keeps the rest up to date.
    branch = models.TextField(blank=True)  # the tracked branch's name on GitHub
    github_id = models.PositiveBigIntegerField(null=True)  # the repository's
    connection = models.CharField(max_length=16, blank=True)  # a digest of the address and token
    problem = MessageField(blank=True)  # the setbacks that concern every pull request

    class Meta:
        verbose_name_plural = "options"

    def __str__(self) -> str:
        return f"Options of {self.repository}"

    @classmethod
    def of(cls, repository: Repository) -> "Options":
        return cls.objects.get_or_create(repository=repository)[0]


class Pull(models.Model):
    """A pull request, or a branch that is checked like one."""

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="pulls")
    number = models.PositiveIntegerField(null=True)
    branch = models.TextField(blank=True)  # set if there is no number
    title = models.TextField(blank=True)
    author = models.TextField(blank=True)
    is_open = models.BooleanField(default=True)
    is_draft = models.BooleanField(default=False)
    is_fork = models.BooleanField(default=True)  # also when that is not known
    head_sha = models.CharField(max_length=64, blank=True)
    base_ref = models.TextField(blank=True)
    updated_at = models.DateTimeField(null=True)  # by GitHub's clock; null if it is not from there
    pushed_at = models.DateTimeField(null=True)
    pushed_at_is_guess = models.BooleanField(default=False)  # the push may be much older
    latest = models.ForeignKey("Check", models.SET_NULL, null=True, related_name="+")
    problem = MessageField(blank=True)  # its setbacks
    comment_id = models.PositiveBigIntegerField(null=True)
    comment_mark = models.CharField(max_length=32, blank=True)  # hidden in it, to find it again
    comment_digest = models.CharField(max_length=64, blank=True)

    class Meta:
        constraints = [
            models.UniqueConstraint(fields=["repository", "number"], name="one_pull"),
            models.UniqueConstraint(
                fields=["repository", "branch"], condition=models.Q(number=None), name="one_branch"
            ),
        ]

    def __str__(self) -> str:
        return f"#{self.number}" if self.number else self.branch

    def get_absolute_url(self) -> str:
        if self.number:
            return link("pull", self.number)
        return link("check", self.latest_id) if self.latest_id else link("pulls")

    @property
    def is_on_github(self) -> bool:
        return bool(self.updated_at and settings.GITHUB_REPO)

    @property
    def is_checked(self) -> bool:
        """Whether the latest check is of the latest push."""
        return bool(self.latest and self.is_checked_by(self.latest))

    def is_checked_by(self, check: "Check") -> bool:
        return (check.head.sha, check.base_ref) == (self.head_sha, self.base_ref)


class Check(Versioned, models.Model):
    class Status(models.TextChoices):
        UNAPPROVED = "unapproved", _("needs approval")
        WAITING = "waiting", _("waiting")
        RUNNING = "running", _("running")
        FINISHED = "finished", _("finished")
        SUPERSEDED = "superseded", _("superseded")

    class WheelOrigin(models.TextChoices):
        """What the head's wheel was built from."""

        OWN = "own"  # the head itself, or there is no wheel
        VERIFIED = "verified"  # a merge of the head and `base`, which we have seen
        STATED = "stated"  # a commit that we have not seen; a person says that it merges `base`
        UNKNOWN = "unknown"  # a commit that we have not seen

    pull = models.ForeignKey(Pull, models.CASCADE, null=True, related_name="checks")
    base = models.ForeignKey(Commit, models.PROTECT, related_name="+")  # the baseline
    head = models.ForeignKey(Commit, models.PROTECT, related_name="+")
    # Where the wheel holds both, the head merged with the base. Its tests run in the head's place.
    merged = models.ForeignKey(Commit, models.PROTECT, null=True, related_name="+")
    wheel_origin = models.CharField(max_length=20, choices=WheelOrigin, default=WheelOrigin.OWN)
    wheel_commit = models.CharField(max_length=64, blank=True)  # that it names, if not the head
    base_ref = models.TextField(blank=True)
    modes = models.JSONField()
    more_tests = models.JSONField(default=list)  # as typed
    reading = models.JSONField()  # `source_changes`, as JSON
    status = models.CharField(max_length=20, choices=Status, db_index=True)
    problem = MessageField(blank=True)  # why it is waiting, or why a comment did not accept it
    approved_by = models.TextField(blank=True)
    asked_by = models.ForeignKey(User, models.SET_NULL, null=True, related_name="+")
    platform = models.ForeignKey(Platform, models.PROTECT, null=True, related_name="+")
    base_run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="+")
    head_run = models.ForeignKey(Run, models.PROTECT, null=True, related_name="+")
    left_out = models.JSONField(default=list)  # picked files that the user chose not to run
    unbuilt = models.JSONField(default=list)  # "base" or "head", if it ran on another's build
    verdict = models.CharField(max_length=20, choices=Verdict, blank=True)
    sentence = MessageField(blank=True)
    gaps = MessagesField(default=list)  # what was not tested: a sentence, and what it is about
    remedies = MessagesField(default=list)  # what would complete it
    accepted_by = models.TextField(blank=True)
    accepted_reason = models.TextField(blank=True)
    accepted_at = models.DateTimeField(null=True)
    created_at = models.DateTimeField(auto_now_add=True)
    finished_at = models.DateTimeField(null=True)
    posted_status = models.TextField(blank=True)
    posted_pending = models.BooleanField(default=False, db_index=True)  # GitHub waits for more
    status_in_doubt = models.BooleanField(default=False)  # a POST was sent, and never answered

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.pull} at {self.head}" if self.pull else f"{self.head} against {self.base}"

    def get_absolute_url(self) -> str:
        return link("check", self.id)

    def version(self) -> datetime | None:
        """A verdict's findings never change. The time tells a restored database's from these."""
        return self.finished_at if self.verdict else None

    @cached_property
    def source_changes(self) -> SourceChanges:
        return SourceChanges.model_validate(self.reading)

    @property
    def tolerance_edits(self) -> list[ToleranceEdit]:
        """Read apart from the edited tests, which can be thousands."""
        stored = Check.objects.values_list("reading__tolerances", flat=True).get(id=self.id)
        return [ToleranceEdit.model_validate(each) for each in stored]

    @property
    def tested(self) -> Commit:
        return self.merged or self.head

    @property
    def wheel_note(self) -> str:
        """What the reader must know about a wheel that was not built from the head itself."""
        notes: dict[str, Wording] = {
            self.WheelOrigin.VERIFIED: wordings.WHEEL_VERIFIED,
            self.WheelOrigin.STATED: wordings.WHEEL_STATED,
            self.WheelOrigin.UNKNOWN: wordings.WHEEL_UNKNOWN,
        }
        note = notes.get(self.wheel_origin)
        return note(commit=self.wheel_commit[:10], base=self.base) if note else ""

    @property
    def source_note(self) -> str:
        """How a change to Paddle's source was tested without a wheel, or why it could not be."""
        run = self.head_run
        return sentences(run.environment.overlay_note, *run.notes) if run else ""

    @property
    def runs(self) -> list[Run]:
        return [run for run in (self.head_run, self.base_run) if run]

    @property
    def is_current(self) -> bool:
        """Whether it is the latest check of its pull request's latest push."""
        return bool(self.pull and self.pull.latest_id == self.id and self.pull.is_checked_by(self))

    @property
    def awaits_acceptance(self) -> bool:
        return self.verdict in ACCEPTABLE and not self.accepted_at

    @property
    def state(self) -> str:
        return "accepted" if self.accepted_at else self.verdict or self.status

    @property
    def state_label(self) -> str:
        if self.accepted_at:
            return gettext("accepted")
        return self.get_verdict_display() or self.get_status_display()


class Pick(models.Model):
    """A file that a check runs, and why."""

    # Django keeps the name `check` for itself.
    of_check = models.ForeignKey(Check, models.CASCADE, related_name="picks")
    path = models.TextField(db_index=True)
    base_path = models.TextField(blank=True, db_index=True)  # empty if it is new
    is_deleted = models.BooleanField(default=False)
    reasons = MessagesField()
    selectors = models.JSONField(default=list)  # none means the whole file
    base_job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")
    head_job = models.ForeignKey(Job, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["path"]

    def __str__(self) -> str:
        return self.path


class Finding(models.Model):
    """What a change did to a test in a mode. It holds names, since a move changes a test's row."""

    of_check = models.ForeignKey(Check, models.CASCADE, related_name="findings")
    file = models.TextField()
    class_name = models.TextField(blank=True)  # empty for a new file that fails to import
    case = models.TextField(blank=True)
    mode = models.CharField(max_length=40)
    change = models.CharField(max_length=20, choices=Effect)
    verdict = models.CharField(max_length=20, choices=Verdict)  # that this finding calls for
    rank = models.PositiveSmallIntegerField()  # the lowest needs attention most
    detail = MessageField(blank=True)
    error = models.TextField(blank=True)  # the head's, or else the base's, as it was raised
    hunks = models.JSONField(default=list)  # the numbers of the check's hunks that are behind it
    base_state = models.CharField(max_length=20, blank=True)  # empty where the test is absent
    head_state = models.CharField(max_length=20, blank=True)
    base_result = models.ForeignKey(Result, models.PROTECT, null=True, related_name="+")
    head_result = models.ForeignKey(Result, models.PROTECT, null=True, related_name="+")

    class Meta:
        ordering = ["rank", "id"]
        indexes = [models.Index(fields=["of_check", "file"], name="finding_by_file")]

    def __str__(self) -> str:
        return "::".join(filter(None, [self.file, self.class_name, self.case]))

    @property
    def is_error_of_base(self) -> bool:
        return self.head_state not in (*FAILED, State.FLAKY) and self.change != Effect.NEW_FAILURE


class Hunk(models.Model):
    """Some lines of the diff, which are behind at least one finding."""

    of_check = models.ForeignKey(Check, models.CASCADE, related_name="hunks")
    number = models.PositiveIntegerField()
    path = models.TextField()
    lines = models.JSONField()  # for each: " ", "-" or "+", its number, and its text

    class Meta:
        ordering = ["number"]

    def __str__(self) -> str:
        return f"{self.path}:{self.lines[0][1]}"


class Setback(models.Model):
    """A task that last failed, for one pull request or for all of them."""

    class Task(models.TextChoices):
        LIST_PULLS = "list_pulls", _("Listing pull requests")
        LIST_COMMENTS = "list_comments", _("Listing comments")
        READ = "read", _("Reading the pull request")
        PLAN = "plan", _("Starting a check")
        PERMISSION = "permission", _("Asking who may approve")
        COMMAND = "command", _("Obeying a comment")
        STATUS = "status", _("Posting a status")
        COMMENT = "comment", _("Posting a comment")

    repository = models.ForeignKey(Repository, models.CASCADE, related_name="+")
    number = models.PositiveIntegerField()  # 0 for all pull requests
    task = models.CharField(max_length=20, choices=Task)
    failures = models.PositiveIntegerField()  # in a row
    problem = MessageField()
    is_refusal = models.BooleanField()  # asking again would get the same answer
    retry_at = models.DateTimeField(null=True)  # null once it has stopped

    class Meta:
        ordering = ["number", "task"]
        constraints = [
            models.UniqueConstraint(fields=["repository", "number", "task"], name="one_setback")
        ]

    def __str__(self) -> str:
        return f"{self.get_task_display()}: {self.problem}"


class Hint(models.Model):
    """A webhook or a comment about a pull request, which prompts us to read it from GitHub."""

    key = models.CharField(max_length=120, unique=True)  # a delivery's id, or a comment's
    number = models.PositiveIntegerField()
    # These are set for a command in a comment.
    command = models.CharField(max_length=20, default="rerun")
    reason = models.TextField(blank=True)
    written_at = models.DateTimeField(null=True)  # by GitHub's clock
    login = models.TextField(blank=True)
    github_user = models.PositiveBigIntegerField(null=True)
    sha = models.CharField(max_length=64, blank=True)
    created_at = models.DateTimeField(auto_now_add=True)
    done = models.BooleanField(default=False, db_index=True)

    def __str__(self) -> str:
        return self.key
