import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0004_compiler_counts"),
    ]

    operations = [
        migrations.AddField(
            model_name="platform",
            name="reference",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="runs.environment",
            ),
        ),
        migrations.AddField(
            model_name="platform",
            name="reference_pinned",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="run",
            name="scratch",
            field=models.CharField(
                blank=True,
                choices=[
                    ("build", "Its build was not the platform's reference build."),
                    ("edits", "It ran a working tree with uncommitted edits."),
                    ("bisection", "It is a step of a bisection."),
                ],
                max_length=20,
            ),
        ),
        migrations.AlterField(
            model_name="run",
            name="priority",
            field=models.PositiveSmallIntegerField(
                choices=[
                    (0, "asked for by a person"),
                    (1, "pull request check"),
                    (2, "scheduled"),
                    (3, "when nothing else waits"),
                ]
            ),
        ),
    ]
