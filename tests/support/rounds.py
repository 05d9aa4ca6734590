"""Plays the scheduler's part, and GitHub's as it delivers a webhook."""

from django.core.cache import cache
from django.test import Client
from django.utils import timezone

from dashboard.pulls import chores
from dashboard.pulls.github import syncing
from dashboard.pulls.models import Check, Setback


def deliver(body, headers, content_type="application/json"):
    hook = Client(enforce_csrf_checks=True)
    return hook.post("/github/webhook/", body, content_type, headers=headers).status_code


def one_round():
    chores.poll_github()
    chores.take_hints()
    chores.check_pushes()
    chores.advance_checks()
    chores.post_to_github()


def tick(poll=False):
    """A round in which every back-off is over. Returns the newest check."""
    cache.set(syncing.POLLED, not poll)
    Setback.objects.exclude(retry_at=None).update(retry_at=timezone.now())
    one_round()
    return Check.objects.first()
