"""Acts on what webhooks and polls have noted: news of a pull request, or a command in a comment."""

from datetime import timedelta
from urllib.parse import quote

from django.contrib.auth.models import User
from django.db.models import F

from dashboard.accounts import wordings as actions
from dashboard.accounts.models import Role, record, role_of
from dashboard.catalog.models import Repository
from dashboard.pulls import accepting, pushes, setbacks, wordings
from dashboard.pulls.github import syncing
from dashboard.pulls.github.client import GitHub
from dashboard.pulls.github.errors import GitHubError
from dashboard.pulls.models import Check, Hint, Pull
from dashboard.pulls.setbacks import Setbacks, Task
from runner import SetupError

CLOCKS_DIFFER = timedelta(seconds=2)  # GitHub gives times in whole seconds
AT_A_TIME = 4  # of two reads each, in a round each second: GitHub allows 900 reads a minute


def take_all(github: GitHub, repository: Repository) -> None:
    """The newest go first. A hint that cannot be taken is kept, so no approval is lost."""
    tracker, taken = Setbacks(repository), 0
    waiting = list(Hint.objects.filter(done=False).order_by("-id"))
    waiting.sort(key=lambda hint: tracker.has_failed(hint.number, *Task))
    maintainers = maintainers_here() if waiting else set()
    for hint in waiting:
        needs_permission = bool(hint.login) and str(hint.github_user) not in maintainers
        tasks = [Task.COMMAND if hint.login else Task.READ, *[Task.PERMISSION] * needs_permission]
        if taken < AT_A_TIME and all(tracker.is_due(task, hint.number) for task in tasks):
            taken += 1
            if not needs_permission or is_permitted(github, tracker, hint):
                with tracker.attempt(tasks[0], hint.number):
                    take(github, repository, hint)


def maintainers_here() -> set[str]:
    """The GitHub ids of the site's own maintainers."""
    linked = User.objects.filter(socialaccount__provider="github").select_related("membership")
    users = linked.annotate(uid=F("socialaccount__uid"))
    return {user.uid for user in users if role_of(user) >= Role.MAINTAINER}


def is_permitted(github: GitHub, tracker: Setbacks, hint: Hint) -> bool:
    """Whoever can write to the repository could as well push a branch that runs unasked."""
    with tracker.attempt(Task.PERMISSION, hint.number):
        answer = github.read_if_there(f"collaborators/{quote(hint.login, safe='')}/permission")
        if isinstance(answer, dict) and answer.get("permission") in ("admin", "write"):
            return True
        Hint.objects.filter(id=hint.id).update(done=True)
    return False


def take(github: GitHub, repository: Repository, hint: Hint) -> None:
    try:
        pull = syncing.refresh(github, repository, hint.number)
    except GitHubError as error:
        if error.status not in (404, 410):
            raise
        repository.pulls.filter(number=hint.number).update(is_open=False)
    else:
        if hint.login and pull.is_open:
            (accept if hint.command == "accept" else rerun)(pull, hint)
    Hint.objects.filter(id=hint.id).update(done=True)


def accept(pull: Pull, hint: Hint) -> None:
    """A comment accepts only a verdict that its author can have seen."""
    if (check := pull.latest) is None:
        return
    try:
        if not (hint.sha and check.head.sha.startswith(hint.sha)):
            raise SetupError(wordings.ACCEPT_NEEDS_COMMIT())
        finished_at, written_at = check.finished_at, hint.written_at
        if not (finished_at and written_at and finished_at <= written_at + CLOCKS_DIFFER):
            raise SetupError(wordings.ACCEPT_TOO_EARLY())
        accepting.accept(check, f"{hint.login} on GitHub", hint.reason)
    except SetupError as error:
        refusal = wordings.COMMENT_NOT_ACCEPTED(why=error)
        Check.objects.filter(id=check.id, accepted_at=None).update(problem=refusal)
        pull.repository.touch()


def rerun(pull: Pull, hint: Hint) -> None:
    """A comment approves only the commit that it names, since a push may have come after it."""
    if not pull.head_sha.startswith(hint.sha):
        return
    check, who = pushes.check_push(pull), f"{hint.login} on GitHub"
    setbacks.forget(pull.repository, hint.number)
    record(who, actions.ASKED_TO_RUN, f"{pull} at {pull.head_sha[:10]}")
    if hint.sha and check.status == Check.Status.UNAPPROVED:
        pushes.approve(check, who)
