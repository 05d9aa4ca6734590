from typing import Any

from django.contrib.auth.models import User
from django.db import transaction

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.catalog.models import Repository
from dashboard.watch.models import Regression, Triage
from dashboard.watch.models.triage import cause_key

Subject = Regression | str  # a regression, or a cause


def stored(repository: Repository, subject: Subject) -> Triage | None:
    return repository.triages.filter(**identity(subject)).first()


@transaction.atomic
def save(repository: Repository, subject: Subject, fields: dict[str, Any], user: User) -> Triage:
    cause = subject if isinstance(subject, str) else subject.cause
    values = fields | {"cause": cause, "cause_key": cause_key(cause), "updated_by": user.username}
    triage, _ = repository.triages.update_or_create(**identity(subject), defaults=values)
    about = cause[:200] if isinstance(subject, str) else f"regression {subject.id}"
    record(user, actions.TRIAGED, f"{about}: {triage.status}, {triage.owner or 'no owner'}")
    repository.touch()
    return triage


@transaction.atomic
def remove(triage: Triage, user: User) -> None:
    record(user, actions.REMOVED_TRIAGE, triage.cause[:200])
    triage.repository.touch()
    triage.delete()


def identity(subject: Subject) -> dict[str, Any]:
    if isinstance(subject, str):
        return {"regression": None, "cause_key": cause_key(subject)}
    return {"regression": subject}
