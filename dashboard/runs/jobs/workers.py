"""Workers joining, describing themselves and being turned away."""

import hashlib
import re

from django.contrib.auth.models import User
from django.db import transaction
from django.utils import timezone
from django.utils.translation import gettext as _

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import record
from dashboard.accounts.tokens import hashed, new_token
from dashboard.catalog.models import Repository
from dashboard.runs.models import Environment, Job, Worker
from runner import SetupError
from runner.worker.protocol import Presence

MIN_TOKEN = 32


@transaction.atomic
def issue_token(name: str, by: User | None = None, token: str | None = None) -> str:
    """Replace a worker's token. Giving a token that it has had before changes nothing."""
    token = new_token() if token is None else token
    if not re.fullmatch(r"[\w.-]{1,100}", name):
        raise SetupError(_("A worker's name has 1 to 100 letters, digits, dots, _ or -."))
    if not re.fullmatch(rf"[!-~]{{{MIN_TOKEN},500}}", token):
        raise SetupError(f"A token has {MIN_TOKEN} to 500 ASCII characters, and no space.")
    if holder := Worker.objects.filter(token_hash=hashed(token)).first():
        if holder.name != name:
            raise SetupError(f"That token is {holder}'s.")
        return token
    known = Worker.objects.filter(name=name).first()
    former = [*known.former_hashes, known.token_hash] if known else []
    if hashed(token) in former:
        return token
    fields = {"token_hash": hashed(token), "revoked_at": None, "former_hashes": former}
    dismiss(Worker.objects.update_or_create(name=name, defaults=fields)[0])
    record(by, actions.MADE_WORKER_TOKEN, name)
    return token


@transaction.atomic
def revoke(name: str, by: User | None) -> None:
    if not Worker.objects.filter(name=name, revoked_at=None).update(revoked_at=timezone.now()):
        raise SetupError(_("No worker '%(name)s' has a token.") % {"name": name})
    dismiss(Worker.objects.get(name=name))
    record(by, actions.REVOKED_WORKER_TOKEN, name)


def dismiss(worker: Worker) -> None:
    """Queue a worker's jobs again at once, since its old token can no longer report on them."""
    worker.jobs.filter(status=Job.Status.RUNNING).update(
        status=Job.Status.QUEUED, queued_at=timezone.now()
    )
    describe(worker, Presence())


def hear(worker: Worker, presence: Presence) -> None:
    is_news = digest(presence) != worker.presence_hash or not worker.is_online
    with transaction.atomic():
        if (
            Worker.objects.filter(id=worker.id, revoked_at=None).update(seen_at=timezone.now())
            and is_news
        ):
            describe(worker, presence)


def describe(worker: Worker, presence: Presence) -> None:
    worker.presence_hash, worker.problem = digest(presence), presence.problem
    worker.host = presence.host or worker.host
    worker.slots = [slot.model_dump() for slot in presence.slots]
    worker.save(update_fields=["presence_hash", "problem", "host", "slots"])
    worker.offers.all().delete()
    for probed in presence.environments:
        worker.offers.update_or_create(
            environment=Environment.objects.record(probed),
            defaults={"unavailable": probed.unavailable, "why_no_sandbox": probed.why_no_sandbox},
        )
    if repository := Repository.objects.current():
        repository.touch()


def digest(presence: Presence) -> str:
    return hashlib.sha256(presence.model_dump_json().encode()).hexdigest()
