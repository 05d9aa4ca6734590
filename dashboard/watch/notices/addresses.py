import uuid

from apprise import Apprise
from django.contrib.auth.models import User
from django.db import transaction
from django.urls import reverse
from django.utils.translation import gettext as _

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.watch import wordings
from dashboard.watch.models import Address, Notice
from runner import SetupError


def service_of(url: str) -> str:
    """The error does not repeat the address, since that holds a secret."""
    if len(url.split()) == 1 and (service := Apprise.instantiate(url)):
        return str(service.service_name)
    raise SetupError(_("Apprise does not take this address. Check its scheme and its tokens."))


@transaction.atomic
def add(name: str, url: str, language: str, user: User) -> Address:
    if Address.objects.filter(name=name).exists():
        raise SetupError(_("An address has this name already."))
    if same := Address.objects.filter(url=url).first():
        raise SetupError(_("This address is there already, as '%(name)s'.") % {"name": same})
    address = Address.objects.create(name=name, url=url, service=service_of(url), language=language)
    record(user, actions.ADDED_ADDRESS, address)
    return address


@transaction.atomic
def remove(address: Address, user: User) -> None:
    record(user, actions.REMOVED_ADDRESS, address)
    address.delete()


@transaction.atomic
def send_test(address: Address, user: User) -> None:
    notice = Notice.objects.create(
        key=f"test {uuid.uuid4()}",
        title=wordings.TEST_TITLE(),
        lines=[wordings.TEST_LINE()],
        path=reverse("overview"),
    )
    address.deliveries.create(notice=notice)
    record(user, actions.SENT_TEST, address)
