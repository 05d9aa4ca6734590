import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    """Renames a model, and leaves its table as it is."""

    dependencies = [("runs", "0001_initial")]

    operations = [
        migrations.AlterModelTable("site", "runs_site"),
        migrations.RenameModel("Site", "CallSite"),
        migrations.AlterField(
            "callsite",
            "test",
            models.ForeignKey(
                db_index=False,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="call_sites",
                to="catalog.test",
            ),
        ),
    ]
