"""The builds among which a maintainer chooses each platform's reference."""

from typing import NamedTuple

from django.db.models import Q

from dashboard.runs.models import Environment, Platform


class KnownBuild(NamedTuple):
    environment: Environment
    is_online: bool


def builds() -> list[KnownBuild]:
    """The reference builds, and every other that a worker offers now."""
    online = set(Environment.objects.online().values_list("id", flat=True))
    found = Environment.objects.filter(
        Q(id__in=online) | Q(id__in=Platform.objects.values("reference"))
    )
    ordered = found.select_related("platform__reference").order_by("platform", "-id")
    return [KnownBuild(environment, environment.id in online) for environment in ordered]
