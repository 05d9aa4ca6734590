"""A delivery is only a hint, so one that comes twice, late or out of order does no harm."""

import hashlib
import hmac

from django.conf import settings

from dashboard.pulls.accepting import MAX_REASON
from dashboard.pulls.github.payloads import Comment, Repo, WebhookPayload
from dashboard.pulls.models import Hint, Options

EVENTS = ("pull_request", "issue_comment")


def is_signed(body: bytes, signature: str) -> bool:
    secret = settings.GITHUB_WEBHOOK_SECRET.encode()
    expected = f"sha256={hmac.new(secret, body, hashlib.sha256).hexdigest()}"
    return bool(secret) and hmac.compare_digest(expected.encode(), signature.encode())


def receive(event: str, guid: str, payload: str | bytes) -> None:
    if event not in EVENTS:
        return
    delivery = WebhookPayload.model_validate_json(payload)
    if not (delivery.repository and is_ours(delivery.repository)):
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


def is_ours(repo: Repo) -> bool:
    """After a rename, deliveries carry the new name and the same id."""
    if repo.full_name.lower() == settings.GITHUB_REPO.lower():
        return True
    return repo.id is not None and Options.objects.filter(github_id=repo.id).exists()


def note_comment(comment: Comment, number: int) -> None:
    """Keep a comment's command once, whether a webhook or a poll brings it."""
    if (command := comment.command) and comment.user:
        who = {"login": comment.user.login, "github_user": comment.user.id}
        hint = {
            "number": number,
            "command": "accept" if command["accept"] else "rerun",
            "sha": (command["sha"] or "").lower(),
            "reason": (command["reason"] or "").replace("\0", "")[:MAX_REASON],
            "written_at": comment.created_at,
            **who,
        }
        Hint.objects.get_or_create(key=f"comment {comment.id}", defaults=hint)
