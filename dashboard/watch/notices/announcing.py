"""Finds the events that nobody has been told of.

It reads what is stored, and each event has a key, so a scheduler that dies or runs twice
neither loses an event nor doubles it.
"""

from collections.abc import Callable, Iterator
from datetime import UTC, datetime, time, timedelta
from functools import partial
from typing import NamedTuple

from django.db import transaction
from django.db.models import Min
from django.utils import timezone

from dashboard.catalog.models import Repository
from dashboard.watch.models import Address, Bisection, Delivery, Notice
from dashboard.watch.notices import texts
from dashboard.watch.notices.texts import Text

HORIZON = timedelta(days=7)  # an older event is no news
STUCK_FOR = timedelta(minutes=10)  # so that restarting a worker alarms nobody
WEEKLY_AT = time(1, tzinfo=UTC)  # on Monday. It is 09:00 in Beijing


class Event(NamedTuple):
    at: datetime
    key: str
    write: Callable[[], Text]


def announce(repository: Repository) -> None:
    if not (first := Address.objects.aggregate(first=Min("created_at"))["first"]):
        return
    now = timezone.now()
    since = max(first, now - HORIZON)
    found = [each for each in events(repository, since, now) if since <= each.at <= now]
    told = Notice.objects.filter(key__in=[each.key for each in found])
    known = set(told.values_list("key", flat=True))
    for event in sorted(found, key=lambda each: each.at):
        if event.key not in known:
            post(event)


def events(repository: Repository, since: datetime, now: datetime) -> Iterator[Event]:
    regressions = repository.regressions.defer("suspects")
    for each in regressions.filter(opened_at__gte=since, split_from=None):
        yield Event(each.opened_at, f"regression {each.id} opened", partial(texts.opened, each))
    ended = repository.bisections.filter(finished_at__gte=since, regression__isnull=False)
    for bisection in ended.exclude(outcome=Bisection.Outcome.STOPPED).defer("commits"):
        key = f"regression {bisection.regression_id} {bisection.outcome}"
        yield Event(bisection.finished_at or now, key, partial(texts.bisected, bisection))
    for each in regressions.filter(closed_at__gte=since):
        key = f"regression {each.id} closed"
        yield Event(each.closed_at or now, key, partial(texts.closed, each))
    for schedule in repository.schedules.filter(paused=False):
        if stuck := schedule.stuck_since:
            key = f"schedule {schedule.id} stuck {stuck:%Y-%m-%d %H:%M:%S}"
            # It is still going on, so it is news to an address that was added later too.
            yield Event(max(stuck + STUCK_FOR, since), key, partial(texts.stuck, schedule))
    monday = datetime.combine(now.date() - timedelta(days=now.weekday()), WEEKLY_AT)
    yield Event(monday, f"week {monday:%Y-%m-%d}", partial(texts.week, repository))


def post(event: Event) -> None:
    text = event.write()
    with transaction.atomic():
        notice, created = Notice.objects.get_or_create(key=event.key, defaults=text._asdict())
        if created:
            addresses = Address.objects.filter(created_at__lte=event.at)
            Delivery.objects.bulk_create(Delivery(notice=notice, address=a) for a in addresses)
