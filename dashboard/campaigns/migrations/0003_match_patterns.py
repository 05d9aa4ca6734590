from typing import Any

from django.db import migrations

from dashboard.catalog.names import matching


def match_patterns(apps: Any, schema_editor: Any) -> None:
    """Directories and globs were matched at each request, and now have members."""
    Member = apps.get_model("campaigns", "Member")
    for campaign in apps.get_model("campaigns", "Campaign").objects.all():
        ids = dict(campaign.repository.files.filter(registered=True).values_list("path", "id"))
        paths = {path for pattern in campaign.patterns for path in matching(pattern, ids)}
        Member.objects.bulk_create(
            Member(campaign=campaign, file_id=ids[path], by_pattern=True) for path in sorted(paths)
        )


def forget_matches(apps: Any, schema_editor: Any) -> None:
    apps.get_model("campaigns", "Member").objects.filter(by_pattern=True).delete()


class Migration(migrations.Migration):
    dependencies = [("campaigns", "0002_lists")]

    operations = [migrations.RunPython(match_patterns, forget_matches)]
