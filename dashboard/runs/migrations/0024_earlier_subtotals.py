from django.db import migrations, models

MARK = """
    UPDATE runs_subtotal SET is_earlier = TRUE WHERE job_id NOT IN (
        SELECT own.job_id FROM runs_filestate latest
        JOIN runs_collection own ON own.id = latest.collection_id
    ) AND job_id IS NOT NULL
"""


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0002_messages"),
        ("runs", "0023_precisions_of_cells"),
    ]

    operations = [
        migrations.AddField(
            model_name="subtotal",
            name="is_earlier",
            field=models.BooleanField(db_default=False),
        ),
        migrations.RunSQL(MARK, migrations.RunSQL.noop),
        migrations.AddIndex(
            model_name="subtotal",
            index=models.Index(
                condition=models.Q(("is_earlier", True)),
                fields=["platform", "file"],
                name="earlier_subtotals",
            ),
        ),
    ]
