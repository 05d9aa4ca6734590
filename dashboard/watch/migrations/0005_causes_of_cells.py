from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("watch", "0004_commit_tallies"),
    ]

    operations = [
        migrations.AddField(
            model_name="regressedcell",
            name="cause",
            field=models.TextField(blank=True),
        ),
    ]
