from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0002_testfile_is_placed"),
    ]

    operations = [
        migrations.RemoveConstraint(
            model_name="commit",
            name="one_commit",
        ),
        migrations.AddField(
            model_name="commit",
            name="aside",
            field=models.BooleanField(default=False),
        ),
        migrations.AddConstraint(
            model_name="commit",
            constraint=models.UniqueConstraint(
                fields=("repository", "sha", "aside"), name="one_commit"
            ),
        ),
    ]
