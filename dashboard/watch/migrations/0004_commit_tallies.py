import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0002_messages"),
        ("runs", "0013_explanations"),
        ("watch", "0003_notices"),
    ]

    operations = [
        migrations.CreateModel(
            name="CommitTally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("states", models.JSONField()),
                ("import_errors", models.PositiveIntegerField()),
                ("runs", models.PositiveIntegerField()),
                (
                    "commit",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="catalog.commit",
                    ),
                ),
                (
                    "platform",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.platform",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "commit tallies",
                "constraints": [
                    models.UniqueConstraint(fields=("commit", "platform"), name="one_tally")
                ],
            },
        ),
    ]
