from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0010_schedules_and_long_names"),
    ]

    operations = [
        migrations.AlterField(
            model_name="cell",
            name="cleared",
            field=models.CharField(
                blank=True,
                choices=[
                    ("import_error", "No result since its file failed to import."),
                    ("opted_out", "No result since the test stopped enabling this mode."),
                    ("other_builds", "Upstream runs this file only on another kind of build."),
                    ("doubt", "It failed on its first try, and the second try has not ended."),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="collection",
            name="status",
            field=models.CharField(
                choices=[
                    ("ok", "collected"),
                    ("import_error", "fails to import"),
                    ("no_cases", "has no cases"),
                    ("skipped", "skipped"),
                    ("not_applicable", "not applicable"),
                ],
                max_length=20,
            ),
        ),
    ]
