from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("history", "0002_names_and_messages"),
    ]

    operations = [
        migrations.AddField(
            model_name="history",
            name="reader_version",
            field=models.PositiveSmallIntegerField(default=0),
        ),
    ]
