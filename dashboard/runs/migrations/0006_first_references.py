from django.apps.registry import Apps
from django.db import migrations


def choose_references(apps: Apps, schema_editor: object) -> None:
    """The build that the site's workers last ran, or else the one that `pirboard run` did."""
    runs = apps.get_model("runs", "Run").objects.filter(
        commit__on_branch=True, environment__host=None
    )
    for platform in apps.get_model("runs", "Platform").objects.all():
        own = runs.filter(environment__platform=platform).order_by("-id")
        if run := own.exclude(origin="command").first() or own.first():
            platform.reference_id = run.environment_id
            platform.save(update_fields=["reference"])


class Migration(migrations.Migration):
    dependencies = [("runs", "0005_reference_build")]

    operations = [migrations.RunPython(choose_references, migrations.RunPython.noop)]
