"""Links that sign an account in once. Signing in by any way uses up all of its links."""

from urllib.parse import urlencode

from django.contrib.auth import authenticate, login
from django.contrib.auth.models import User
from django.db import transaction
from django.http import HttpRequest
from sesame.utils import get_parameters

from dashboard.accounts.models import Membership
from dashboard.accounts.owner import owner, site_address

# Not by `reverse`, which would make a command import every view and so take twice as long.
PATH = "sign-in/link/"


def sign_in_link(user: User | None = None) -> str:
    user = user or owner()
    number = link_number(user)
    query = get_parameters(user, scope=number) | ({"n": number} if number else {})
    return f"{site_address()}/{PATH}?{urlencode(query)}"


def link_number(user: User) -> str:
    """It is signed into the link, and is empty until an administrator makes a new one."""
    numbers = Membership.objects.filter(user=user).values_list("link_number", flat=True)
    return str(numbers.first() or "")


def holder(request: HttpRequest) -> User | None:
    """Whom the requested link would sign in. Asking does not use it up."""
    number = request.GET.get("n", "")
    user = authenticate(request, sesame=request.GET.get("token", ""), scope=number)
    return user if user and number == link_number(user) else None


@transaction.atomic
def use(request: HttpRequest, user: User) -> bool:
    """Of two people who click at the same moment, one is signed in."""
    User.objects.select_for_update(no_key=True).get(id=user.id)
    if still_holder := holder(request):
        login(request, still_holder)
    return bool(still_holder)
