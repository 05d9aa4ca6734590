import django.db.models.deletion
from django.db import migrations, models

import dashboard.messages


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0002_messages"),
        ("runs", "0008_python_change"),
    ]

    operations = [
        migrations.AddField(
            model_name="run",
            name="schedule",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="runs",
                to="runs.schedule",
            ),
        ),
        migrations.AddField(
            model_name="schedule",
            name="edited_at",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="schedule",
            name="last_commit",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="+",
                to="catalog.commit",
            ),
        ),
        migrations.AddField(
            model_name="schedule",
            name="stuck_since",
            field=models.DateTimeField(null=True),
        ),
        migrations.AddField(
            model_name="schedule",
            name="warning",
            field=dashboard.messages.MessageField(blank=True),
        ),
    ]
