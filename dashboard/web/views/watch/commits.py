from django.http import Http404, HttpRequest, HttpResponse
from django.shortcuts import redirect
from django.views.decorators.http import require_safe

from dashboard.catalog.git import GitError
from dashboard.catalog.models import Repository
from dashboard.history.models import History
from dashboard.progress.overview.target import Target
from dashboard.watch.regressions import queries
from dashboard.watch.strip.queries import of_site
from dashboard.web.views.pages import chosen_platform, show, with_repository


@require_safe
@with_repository
def commits(request: HttpRequest, repository: Repository) -> HttpResponse:
    platform, platforms = chosen_platform(request)
    context = {"rows": of_site(repository, platform), "modes": Target(platform).shown}
    return show(
        request, repository, "watch/commits", platform=platform, platforms=platforms, **context
    )


@require_safe
@with_repository
def commit(request: HttpRequest, repository: Repository, sha: str) -> HttpResponse:
    """History's page for the commit, or the little that is known until history has read it."""
    history = History.objects.shown(repository)
    if history and history.tip and (step := history.steps.filter(sha=sha).first()):
        return redirect(step)
    blamed = queries.blaming(repository, [sha])
    try:
        if not (blamed or (repository.tip and repository.git.contains(repository.tip.sha, sha))):
            raise Http404  # a local branch's commit is nobody else's business
        committed_at, subject = repository.git.describe(sha)
    except GitError:
        raise Http404 from None
    facts = {"sha": sha, "committed_at": committed_at, "subject": subject}
    return show(request, repository, "watch/unread_commit", blamed=blamed, **facts)
