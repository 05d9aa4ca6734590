from django.apps.registry import Apps
from django.db import migrations
from django.db.models import F, OuterRef, Subquery
from django.db.models.functions import Coalesce

SAME_CELL = {"test": OuterRef("test"), "mode": OuterRef("mode")}


def record_first_ready_states(apps: Apps, schema_editor: object) -> None:
    """Only a first state of `migrated` was a flip. The trend needs `ready` too."""
    flip, cell, result = (apps.get_model("runs", name) for name in ("Flip", "Cell", "Result"))
    flips = flip.objects.filter(**SAME_CELL, platform=OuterRef("platform")).order_by("id")
    results = result.objects.filter(
        **SAME_CELL, environment__platform=OuterRef("platform"), commit__on_branch=True
    ).order_by("commit__depth", "id")
    first = cell.objects.annotate(
        first_state=Coalesce(Subquery(flips.values("was")[:1]), F("state")),
        first_commit=Subquery(results.values("commit")[:1]),
        first_at=Subquery(results.values("created_at")[:1]),
    ).filter(first_state="ready", first_commit__isnull=False)
    place = ("test_id", "file_id", "platform_id", "mode")
    rows = first.values_list(*place, "first_commit", "first_at")
    flip.objects.bulk_create(
        [
            flip(**dict(zip((*place, "commit_id", "at"), row, strict=True)), was="", now="ready")
            for row in rows
        ],
        batch_size=2000,
    )


class Migration(migrations.Migration):
    dependencies = [("runs", "0016_targets")]

    operations = [migrations.RunPython(record_first_ready_states, migrations.RunPython.noop)]
