from collections.abc import Iterable, Mapping, Sequence
from functools import cached_property
from itertools import chain
from typing import Any, NamedTuple

from django.contrib.auth.models import User
from django.db import models
from django.db.models import Count, Exists, Max, OuterRef, Q, QuerySet, Sum
from django.dispatch import receiver
from django.utils import timezone
from django.utils.translation import gettext_lazy as _

from dashboard.catalog import registry
from dashboard.catalog.models import Repository, TestFile
from dashboard.catalog.names import matching, named_with
from dashboard.keeping import Versioned
from dashboard.links import link
from dashboard.runs.branch.moved_files import merging
from dashboard.runs.results import bulk


class Membership(NamedTuple):
    """A summary of a campaign's members, which changes whenever they do."""

    members: int = 0
    in_part: int = 0  # those that name a class, and not a whole file
    newest: int = 0
    sum_of_files: int = 0

    @classmethod
    def of_each(cls, campaigns: Sequence["Campaign"]) -> dict[int, "Membership"]:
        rows = Member.objects.filter(campaign__in=campaigns).order_by().values_list("campaign")
        in_part = Count("id", filter=~Q(class_name=""))
        sums = rows.annotate(all=Count("id"), in_part=in_part, last=Max("id"), files=Sum("file"))
        return {each.id: cls() for each in campaigns} | {pk: cls(*own) for pk, *own in sums}


class Campaign(Versioned, models.Model):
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
        return link("campaign", self.id)

    def version(self) -> tuple[Any, ...]:
        """Of all that says which tests and commits are its own."""
        fields = self.created_at, self.mode, self.tag, self.words, self.family
        return *fields, self.membership, self.repository.tip_id  # files move with the tip

    @property
    def term(self) -> str:
        """The search term that finds the campaign's tests."""
        return f"campaign:{self.id}"

    def names(self) -> list[str]:
        named = self.members.filter(by_pattern=False)
        rows = named.values_list("file__path", "class_name", "case")
        return [*self.patterns, *("::".join(filter(None, row)) for row in rows)]

    def holds(self, path: str = "file__path") -> Q:
        """A condition for the campaign's tests. `path` names the field with a test's path."""
        parts = self.members.exclude(class_name="")
        named = parts.filter(
            Q(case="") | Q(case=OuterRef("case")),
            file__path=OuterRef(path),
            class_name=OuterRef("class_name"),
        )
        inside = Q(**{f"{path}__in": self.members.filter(class_name="").values("file__path")})
        if self.membership.in_part:
            inside |= Q(Exists(named), **{f"{path}__in": parts.values("file__path")})
        family = Q(family=self.family) if self.family else Q()
        return Q(inside, family, *(named_with(word, path) for word in self.words.split()))

    @cached_property
    def membership(self) -> Membership:
        return Membership.of_each([self])[self.id]

    def has_only_whole_files(self) -> bool:
        return not (self.words or self.family or self.membership.in_part)

    def files(self) -> QuerySet[TestFile]:
        """Its files at the tip. With `words` or a family, some may hold none of its tests."""
        return self.repository.files.filter(id__in=self.members.values("file"), registered=True)

    def match_patterns(self, files: Mapping[str, TestFile]) -> None:
        """Keep a member for each file that its patterns take in, so that no page matches globs."""
        wanted = {files[path].id for each in self.patterns for path in matching(each, files)}
        known = dict(self.members.filter(by_pattern=True).values_list("id", "file"))
        gone = [member for member, file in known.items() if file not in wanted]
        self.members.filter(id__in=gone).delete()
        self.add_members([(file, "", "") for file in wanted - {*known.values()}], by_pattern=True)

    def add_members(self, names: Iterable[tuple[int, str, str]], by_pattern: bool) -> None:
        vars(self).pop("membership", None)
        shared = {"campaign_id": self.id, "by_pattern": by_pattern}
        columns = ("file_id", "class_name", "case")
        bulk.write(Member, [shared | dict(zip(columns, name, strict=True)) for name in names])


class Member(models.Model):
    """A file, a class or a method of a campaign. One that was named stays when its file moves."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="members")
    file = models.ForeignKey(TestFile, models.CASCADE, related_name="+")
    class_name = models.TextField(blank=True)
    case = models.TextField(blank=True)
    by_pattern = models.BooleanField(default=False)  # a directory or a glob took it in

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return "::".join(filter(None, [self.file.path, self.class_name, self.case]))


class Dialect(models.TextChoices):
    BY_HAND = "by_hand", _("kept by hand")
    HACKATHON_BOT = "hackathon_bot", "HackathonBot"
    AUTO_TABLE = "auto_table", "autoTable"


class CampaignList(models.Model):
    """A campaign's list as it was typed or imported, and what a person decided about it."""

    campaign = models.OneToOneField(Campaign, models.CASCADE, related_name="+")
    text = models.TextField()
    dialect = models.CharField(max_length=20, choices=Dialect, blank=True)  # of a tracking issue
    issue = models.PositiveIntegerField(null=True)  # its number on GitHub
    columns = models.JSONField(default=dict)  # the column with the tests, by a table's titles
    legend = models.JSONField(default=dict)  # a ReportedStatus, by mark
    file_ids = models.JSONField(default=dict)  # by each name as typed, which outlives a move
    numbers = models.JSONField(default=dict)  # that exports give, by a file's id
    read_at = models.DateTimeField()

    def __str__(self) -> str:
        return f"The list of {self.campaign}"


class ReportedStatus(models.TextChoices):
    """What a list says of a row. It is never taken for a measurement."""

    OPEN = "open", _("open to claim")
    CLAIMED = "claimed", _("claimed")
    IN_REVIEW = "in_review", _("has a PR")
    PARTIAL = "partial", _("partly done")
    DONE = "done", _("done")
    DEFERRED = "deferred", _("deferred")
    DROPPED = "dropped", _("dropped")


class ListRow(models.Model):
    """A name in a list that says how far its tests are, with all that its line says."""

    campaign = models.ForeignKey(Campaign, models.CASCADE, related_name="rows")
    line = models.PositiveIntegerField()  # in the list's text
    number = models.TextField(blank=True)  # which PRs' titles cite
    name = models.TextField()  # as typed
    file = models.ForeignKey(TestFile, models.SET_NULL, null=True, related_name="+")
    cases = models.JSONField(default=list)  # pairs of a class and a method. Either may be empty
    mark = models.TextField(blank=True)
    status = models.CharField(max_length=20, choices=ReportedStatus)
    claimants = models.JSONField(default=list)
    prs = models.JSONField(default=list)
    cells = models.JSONField(default=list)  # pairs of a column's title and its text
    claimed_since = models.DateTimeField()  # its claim was made no later than this

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return f"{self.number} {self.name}".strip()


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
def follow_merge(stray: TestFile, file: TestFile, **kwargs: Any) -> None:
    Member.objects.filter(file=stray).update(file=file)
    ListRow.objects.filter(file=stray).update(file=file)
    taken = Claim.objects.filter(file=file).values("campaign")
    Claim.objects.filter(file=stray).exclude(campaign__in=taken).update(file=file)


@receiver(registry.asking_for_patterns)
def patterns_of_campaigns(repository: Repository, **kwargs: Any) -> set[str]:
    """A campaign's files count for as long as it lists them, whatever else is registered."""
    named = Member.objects.filter(campaign__repository=repository, by_pattern=False)
    patterns = repository.campaigns.values_list("patterns", flat=True)
    return {*named.order_by().values_list("file__path", flat=True), *chain(*patterns)}


@receiver(registry.files_marked)
def take_in_new_files(repository: Repository, files: dict[str, TestFile], **kwargs: Any) -> None:
    for campaign in repository.campaigns.all():
        campaign.match_patterns(files)
