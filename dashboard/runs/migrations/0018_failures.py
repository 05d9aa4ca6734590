import django.db.models.deletion
from django.db import migrations, models

FAILED = "outcome IN ('crash', 'error', 'fail', 'timeout')"
LIST_FAILURES = f"""
    INSERT INTO runs_failure
        (cell_id, result_id, test_id, platform_id, file_id, mode, cause, operator, enabled, blocks)
    SELECT cell.id, own.id, cell.test_id, platform_id, file_id, cell.mode, cause, operator, enabled,
        {FAILED} AND (state = 'blocked' OR state = 'broken' AND enabled)
    FROM runs_cell cell JOIN runs_result own
        ON own.job_id = cell.job_id AND own.test_id = cell.test_id AND own.mode = cell.mode
    WHERE {FAILED} OR cause <> ''
"""


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0002_messages"),
        ("runs", "0017_first_ready_states"),
    ]

    operations = [
        migrations.CreateModel(
            name="Failure",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("mode", models.CharField(max_length=40)),
                ("cause", models.TextField()),
                ("operator", models.TextField(blank=True)),
                ("enabled", models.BooleanField()),
                ("blocks", models.BooleanField()),
                (
                    "cell",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="runs.cell",
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="catalog.testfile",
                    ),
                ),
                (
                    "platform",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="runs.platform",
                    ),
                ),
                (
                    "result",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="runs.result",
                    ),
                ),
                (
                    "test",
                    models.ForeignKey(
                        db_constraint=False,
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="catalog.test",
                    ),
                ),
            ],
        ),
        migrations.RunSQL(LIST_FAILURES, migrations.RunSQL.noop),
    ]
