from typing import Any

from django.db import migrations
from django.db.models.functions import Length

from runner.long_names import KEPT, shortened


def note_last_commits(apps: Any, schema_editor: object) -> None:
    for schedule in apps.get_model("runs", "Schedule").objects.exclude(last_run=None):
        schedule.last_commit_id = schedule.last_run.commit_id
        schedule.save(update_fields=["last_commit"])


def shorten_names(apps: Any, schema_editor: object) -> None:
    """So that a test keeps its history under the name that its results now arrive with."""
    tests, call_sites = apps.get_model("catalog", "Test"), apps.get_model("runs", "CallSite")
    for model, field in [(tests, "class_name"), (tests, "case"), (call_sites, "name")]:
        long = model.objects.annotate(length=Length(field)).filter(length__gt=KEPT)
        for pk, name in long.values_list("id", field):
            if shortened(name) != name:
                model.objects.filter(id=pk).update(**{field: shortened(name)})


class Migration(migrations.Migration):
    dependencies = [("runs", "0009_schedule_upkeep")]

    operations = [
        migrations.RunPython(note_last_commits, migrations.RunPython.noop),
        migrations.RunPython(shorten_names, migrations.RunPython.noop),
    ]
