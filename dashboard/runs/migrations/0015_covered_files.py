from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0014_operators"),
    ]

    operations = [
        migrations.AddField(
            model_name="schedule",
            name="covered",
            field=models.JSONField(default=list),
        ),
    ]
