"""A delivery is only a hint, so one that comes twice, late or out of order does no harm."""

import hashlib
import hmac

from django.conf import settings

from dashboard.pulls.github.payloads import Comment, Delivery
from dashboard.pulls.models import Hint

EVENTS = ("pull_request", "issue_comment")


def is_signed(body: bytes, signature: str) -> bool:
    secret = settings.GITHUB_WEBHOOK_SECRET.encode()
    expected = f"sha256={hmac.new(secret, body, hashlib.sha256).hexdigest()}"
    return bool(secret) and hmac.compare_digest(expected.encode(), signature.encode())


def receive(event: str, guid: str, payload: str | bytes) -> None:
    if event not in EVENTS:
        return
    delivery = Delivery.model_validate_json(payload)
    source = delivery.repository.full_name.lower() if delivery.repository else None
    if source != settings.GITHUB_REPO.lower():
        return
    if event == "pull_request" and delivery.number:
        # Again even if it is known, since whoever redelivers one thinks that it was missed.
        hint = {"number": delivery.number, "done": False}
        Hint.objects.update_or_create(key=f"delivery {guid[:100]}", defaults=hint)
    elif (
        delivery.action == "created"
        and delivery.comment
        and delivery.issue
        and delivery.issue.pull_request is not None
    ):
        note_comment(delivery.comment, delivery.issue.number)


def note_comment(comment: Comment, number: int) -> None:
    """Once for each comment, whether a webhook or a poll brings it."""
    if (command := comment.command) and comment.user:
        who = {"login": comment.user.login, "github_user": comment.user.id}
        hint = {"number": number, "sha": (command[1] or "").lower(), **who}
        Hint.objects.get_or_create(key=f"comment {comment.id}", defaults=hint)
