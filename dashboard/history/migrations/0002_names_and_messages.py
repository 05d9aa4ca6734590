from django.db import migrations, models

import dashboard.messages


class Migration(migrations.Migration):
    """Only Django's picture of the tables changes. The tables and their columns stay."""

    dependencies = [("history", "0001_initial")]

    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.RenameModel("Step", "HistoryStep"),
                migrations.AlterModelTable("HistoryStep", "history_step"),
                migrations.RenameModel("Test", "SourceTest"),
                migrations.AlterModelTable("SourceTest", "history_test"),
                migrations.RenameModel("File", "SourceFile"),
                migrations.AlterModelTable("SourceFile", "history_file"),
                migrations.CreateModel(
                    name="ToleranceUse",
                    fields=[
                        (
                            "id",
                            models.BigAutoField(
                                auto_created=True,
                                primary_key=True,
                                serialize=False,
                                verbose_name="ID",
                            ),
                        ),
                        (
                            "tolerancechange",
                            models.ForeignKey(
                                "history.tolerancechange", models.CASCADE, related_name="+"
                            ),
                        ),
                        (
                            "test",
                            models.ForeignKey(
                                "history.sourcetest", models.CASCADE, related_name="+"
                            ),
                        ),
                    ],
                    options={
                        "db_table": "history_tolerancechange_tests",
                        "unique_together": {("tolerancechange", "test")},
                    },
                ),
                migrations.AlterField(
                    "ToleranceChange",
                    "tests",
                    models.ManyToManyField(
                        "history.sourcetest", "tolerance_changes", through="history.ToleranceUse"
                    ),
                ),
                migrations.AlterField(
                    "History", "problem", dashboard.messages.MessageField(blank=True)
                ),
                migrations.AlterField("Gap", "reason", dashboard.messages.MessageField()),
            ]
        )
    ]
