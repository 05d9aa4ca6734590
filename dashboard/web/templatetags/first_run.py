"""What a newcomer sees first: an empty site's folders, and the sights of the demo."""

from django import template
from django.urls import reverse
from django.utils.translation import gettext as _

from dashboard.catalog.folders import Folder, folders_at
from dashboard.catalog.git import GitError
from dashboard.catalog.models import Repository
from dashboard.links import link
from dashboard.runs.models import Explanation

register = template.Library()


@register.simple_tag
def found_folders(repository: Repository) -> list[Folder]:
    try:
        return folders_at(repository.git, repository.tip.sha) if repository.tip else []
    except GitError:  # the page already says that the branch cannot be followed
        return []


@register.simple_tag
def example_sights(repository: Repository) -> list[tuple[str, str]]:
    """Each has its address once the demo's runs have found it."""
    explained = Explanation.objects.filter(test__file__repository=repository, mode="prim")
    found = [
        (_("a regression and its commit"), "regression", repository.regressions.values_list("id")),
        (_("the operator behind a diff"), "explanation", explained.values_list("id")),
        (_("a checked pull request"), "pull", repository.pulls.values_list("number")),
        (_("a campaign"), "campaign", repository.campaigns.values_list("id")),
    ]
    firsts = ((label, page, rows.order_by("id").first()) for label, page, rows in found)
    sights = [(label, link(page, str(row[0])) if row else "") for label, page, row in firsts]
    return [*sights, (_("passes that check no values"), reverse("numerics", args=["unchecked"]))]
