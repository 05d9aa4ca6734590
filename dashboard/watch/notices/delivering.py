"""Sends the messages that are due, through Apprise."""

from datetime import timedelta

from apprise import Apprise, NotifyFormat
from django.utils import timezone, translation

from dashboard.accounts.owner import site_address
from dashboard.messages import translated
from dashboard.watch.models import Address, Delivery
from runner.text import printable

TIMEOUT_SECONDS = 20
FIRST_PAUSE = timedelta(seconds=30)  # longer than a try, so no second scheduler joins in
MAX_PAUSE = timedelta(hours=1)
GIVE_UP = timedelta(days=7)
HOLDS_UP_FOR = 10  # attempts. After those, the service may be refusing this one message
MAX_ERROR = 300


def deliver_due() -> None:
    """One message for each address, since chat services allow only about 20 a minute."""
    for address in Address.objects.all():
        if delivery := next_for(address):
            attempt(delivery)


def next_for(address: Address) -> Delivery | None:
    """In the order of the events, so that a recovery does not overtake its regression."""
    for delivery in address.deliveries.exclude(due_at=None).select_related("notice"):
        if delivery.due_at and delivery.due_at <= timezone.now():
            return delivery
        if delivery.attempts < HOLDS_UP_FOR:
            break
    return None


def attempt(delivery: Delivery) -> None:
    now, row = timezone.now(), Delivery.objects.filter(id=delivery.id)
    pause = min(FIRST_PAUSE * 2 ** min(delivery.attempts, 20), MAX_PAUSE)
    is_last = now - delivery.notice.created_at > GIVE_UP
    # The next try is booked first, so a scheduler that dies here loses nothing.
    unclaimed = row.filter(attempts=delivery.attempts, sent_at=None)
    if not unclaimed.update(
        attempts=delivery.attempts + 1, due_at=None if is_last else now + pause
    ):
        return
    if error := send(delivery):
        row.update(error=error)
    else:
        row.update(sent_at=timezone.now(), due_at=None, error="")


def send(delivery: Delivery) -> str:
    """Returns what went wrong, if anything did."""
    notice = delivery.notice
    with translation.override(delivery.address.language):
        title, lines = translated(notice.title), list(map(translated, notice.lines))
    result = Apprise(delivery.address.url).notify(
        title=f"pirboard: {title}",
        body="\n".join([*lines, site_address() + notice.path]),
        body_format=NotifyFormat.TEXT,
        timeout=TIMEOUT_SECONDS,
    )
    if result:
        return ""
    said = next((entry.message for entry in result.logs()), result.status.name)
    return printable(said)[:MAX_ERROR]
