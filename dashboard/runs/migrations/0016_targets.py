from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("runs", "0015_covered_files"),
    ]

    operations = [
        migrations.AddField(
            model_name="platform",
            name="hidden_modes",
            field=models.JSONField(blank=True, default=list),
        ),
        migrations.AddField(
            model_name="platform",
            name="target_date",
            field=models.DateField(blank=True, null=True),
        ),
        migrations.AddField(
            model_name="platform",
            name="target_mode",
            field=models.CharField(blank=True, max_length=40),
        ),
    ]
