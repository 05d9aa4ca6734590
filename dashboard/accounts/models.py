from django.contrib.auth.models import AnonymousUser, User
from django.db import models, transaction
from django.utils import timezone, translation
from django.utils.translation import gettext_lazy as _

from dashboard.accounts import wordings as actions
from dashboard.accounts.tokens import hashed, new_token
from dashboard.messages import MessageField
from runner.messages import Wording


class Role(models.IntegerChoices):
    """Each role may do all that the roles before it may."""

    NONE = 0, _("no rights")
    VIEWER = 1, _("viewer")
    MAINTAINER = 2, _("maintainer")
    ADMINISTRATOR = 3, _("administrator")


class Membership(models.Model):
    """A user's role. An account without a membership has no rights."""

    user = models.OneToOneField(User, models.CASCADE, related_name="membership")
    role = models.PositiveSmallIntegerField(choices=Role)
    link_number = models.PositiveIntegerField(default=0)  # a link with another one is void

    def __str__(self) -> str:
        return f"{self.user}: {self.get_role_display()}"


def role_of(user: User | AnonymousUser) -> Role:
    if not isinstance(user, User) or not user.is_active:
        return Role.NONE
    if user.is_superuser:
        return Role.ADMINISTRATOR
    return Role(user.membership.role) if hasattr(user, "membership") else Role.NONE


@transaction.atomic
def grant(user: User, role: Role, by: User | None) -> None:
    if role != role_of(user):
        user.is_superuser = False
        user.save(update_fields=["is_superuser"])
        user.membership = Membership.objects.update_or_create(user=user, defaults={"role": role})[0]
        record(by, actions.SET_ROLE, actions.TO_ROLE(user=user, role=actions.ROLES[role]()))


class ApiTokenQuerySet(models.QuerySet["ApiToken"]):
    def live(self) -> "ApiTokenQuerySet":
        return self.filter(revoked_at=None)

    def holder(self, token: str) -> User | None:
        found = self.live().filter(token_hash=hashed(token)).select_related("user").first()
        return found.user if found else None

    @transaction.atomic
    def issue(self, user: User, name: str) -> str:
        token = new_token()
        self.create(user=user, name=name, token_hash=hashed(token))
        record(user, actions.MADE_API_TOKEN, name)
        return token


class ApiToken(models.Model):
    """A token acts as its user, with whatever role that user has at the time."""

    user = models.ForeignKey(User, models.CASCADE, related_name="api_tokens")
    name = models.CharField(max_length=100)
    token_hash = models.CharField(max_length=64, unique=True)
    created_at = models.DateTimeField(auto_now_add=True)
    revoked_at = models.DateTimeField(null=True)

    objects = ApiTokenQuerySet.as_manager()

    class Meta:
        ordering = ["id"]

    def __str__(self) -> str:
        return self.name

    @transaction.atomic
    def revoke(self, by: User | None) -> None:
        self.revoked_at = timezone.now()
        self.save(update_fields=["revoked_at"])
        record(by, actions.REVOKED_API_TOKEN, actions.OF(part=self.name, whole=self.user))


class Action(models.Model):
    """Who did what. It holds names, not keys, so that it outlives what it names."""

    at = models.DateTimeField(auto_now_add=True)
    actor = models.TextField(blank=True)  # empty for a command on the site's host
    verb = models.TextField()
    subject = models.TextField()
    message = MessageField(blank=True)  # the verb and the subject, for a page to translate

    class Meta:
        ordering = ["-id"]

    def __str__(self) -> str:
        return f"{self.actor or 'A command'} {self.verb} {self.subject}"


def record(user: User | str | None, action: Wording, subject: object, **values: object) -> None:
    """`user` may be a name on GitHub. The subject is stored in English, whatever the page is in."""
    with translation.override("en"):
        text = str(subject)
    message = action(subject=text, **values)
    verb = message.removesuffix(text).rstrip()
    Action.objects.create(actor=str(user or ""), verb=verb, subject=text, message=message)


class Submission(models.Model):
    """A form that was sent, so that a repeat of it gets the same answer and does nothing."""

    digest = models.CharField(max_length=64, unique=True)
    answer = models.TextField(blank=True)  # sealed, and empty while the first request is under way
    expires_at = models.DateTimeField(db_index=True)

    def __str__(self) -> str:
        return self.digest
