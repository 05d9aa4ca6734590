"""What an administrator does to other people's accounts."""

from allauth.socialaccount.models import SocialAccount
from django.contrib.auth.models import User
from django.db import transaction
from django.db.models import F, QuerySet
from django.utils.translation import gettext as _

from dashboard.accounts import wordings as actions
from dashboard.accounts.links import sign_in_link
from dashboard.accounts.models import Membership, Role, grant, record, role_of
from dashboard.accounts.owner import OWNER
from runner import SetupError


def current() -> QuerySet[User]:
    """All accounts but the removed ones."""
    return User.objects.filter(is_active=True).select_related("membership")


@transaction.atomic
def invite(name: str, role: Role, by: User) -> User:
    """A removed account's name brings that account back, so that a name means one account."""
    user, is_new = User.objects.select_for_update().get_or_create(
        username__iexact=name, defaults={"username": name}
    )
    if name.lower() == OWNER or (user.is_active and not is_new):
        raise SetupError(_("That name is taken."))
    user.is_active = True
    user.set_unusable_password()
    user.save()
    record(by, actions.INVITED, user)
    grant(user, role, by)
    return user


@transaction.atomic
def set_role(user: User, role: Role, by: User) -> None:
    check_may_change(user, by)
    grant(user, role, by)


@transaction.atomic
def new_link(user: User, by: User) -> str:
    """The account's earlier links stop working, since one of them may have gone astray."""
    check_may_change(user, by)
    Membership.objects.get_or_create(user=user, defaults={"role": role_of(user)})
    Membership.objects.filter(user=user).update(link_number=F("link_number") + 1)
    record(by, actions.MADE_LINK, user)
    return sign_in_link(user)


@transaction.atomic
def remove(user: User, by: User) -> None:
    """Close every way in. The row stays, so that runs and claims keep their name."""
    check_may_change(user, by)
    user.is_active = user.is_superuser = False
    user.set_unusable_password()  # sessions and links are bound to the password's hash
    user.save()
    for token in user.api_tokens.live():
        token.revoke(by)
    Membership.objects.filter(user=user).update(role=Role.NONE)
    SocialAccount.objects.filter(user=user).delete()
    record(by, actions.REMOVED_ACCOUNT, user)


def is_fixed(user: User, by: User) -> bool:
    """Nobody can change their own account or the owner's, so the site keeps an administrator."""
    return user == by or user.username == OWNER


def check_may_change(user: User, by: User) -> None:
    if is_fixed(user, by):
        raise SetupError(_("Neither your own account nor the owner's can be changed."))
    # Or two administrators could remove each other at the same moment.
    list(User.objects.select_for_update(no_key=True).filter(id__in=[user.id, by.id]).order_by("id"))
    if role_of(User.objects.get(id=by.id)) < Role.ADMINISTRATOR:
        raise SetupError(_("You are no longer an administrator."))
