import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0002_insights"),
    ]

    operations = [
        migrations.AddField(
            model_name="environment",
            name="host",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.PROTECT,
                related_name="+",
                to="runs.environment",
            ),
        ),
        migrations.AddField(
            model_name="job",
            name="failed_there",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="platform",
            name="pull_wheel_template",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="platform",
            name="wheel_template",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="run",
            name="seen_at",
            field=models.DateTimeField(default=django.utils.timezone.now),
        ),
        migrations.AddField(
            model_name="run",
            name="wheel",
            field=models.TextField(blank=True),
        ),
        migrations.AddField(
            model_name="schedule",
            name="follows_builds",
            field=models.BooleanField(default=False),
        ),
        migrations.AddField(
            model_name="worker",
            name="former_hashes",
            field=models.JSONField(default=list),
        ),
    ]
