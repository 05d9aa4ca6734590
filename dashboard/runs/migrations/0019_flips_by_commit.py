from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0002_messages"),
        ("runs", "0018_failures"),
    ]

    operations = [
        migrations.AddIndex(
            model_name="flip",
            index=models.Index(
                fields=["platform", "mode", "commit", "was", "now", "file", "test"],
                name="flip_by_commit",
            ),
        ),
    ]
