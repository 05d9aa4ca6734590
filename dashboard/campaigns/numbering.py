"""The number that an export gives each file. PRs' titles cite it, so it never changes."""

from itertools import count

from dashboard.campaigns.models import Campaign


def file_numbers(campaign: Campaign, given: dict[str, str]) -> dict[str, str]:
    """By the id of each file. Those with none yet follow the highest, in the order they came."""
    files = campaign.files().order_by("id" if given else "path").values_list("id", flat=True)
    highest = max((int(number) for number in given.values() if number.isdecimal()), default=0)
    new = [file for file in map(str, files) if file not in given]
    return given | dict(zip(new, map(str, count(highest + 1)), strict=False))
