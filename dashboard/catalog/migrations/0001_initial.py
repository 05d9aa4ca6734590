import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Commit",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("sha", models.CharField(max_length=64)),
                ("subject", models.TextField()),
                ("committed_at", models.DateTimeField()),
                ("depth", models.PositiveIntegerField(default=0)),
                ("on_branch", models.BooleanField(default=False)),
                ("aside", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Repository",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("source", models.TextField(unique=True)),
                ("rev", models.TextField(default="HEAD")),
                ("is_example", models.BooleanField(default=False)),
                ("served_at", models.DateTimeField(null=True)),
                ("follow_error", models.TextField(blank=True)),
                ("fetch_error", models.TextField(blank=True)),
                ("changes", models.PositiveBigIntegerField(default=0)),
                (
                    "tip",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="catalog.commit",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="commit",
            name="repository",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE,
                related_name="commits",
                to="catalog.repository",
            ),
        ),
        migrations.CreateModel(
            name="TestFile",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                ("registered", models.BooleanField(default=False)),
                ("blob", models.CharField(blank=True, max_length=64)),
                ("is_placed", models.BooleanField(default=False)),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="catalog.repository",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Test",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("class_name", models.TextField()),
                ("case", models.TextField()),
                ("family", models.CharField(max_length=20)),
                ("operator", models.TextField(blank=True)),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tests",
                        to="catalog.testfile",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Registration",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("pattern", models.TextField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="registrations",
                        to="catalog.repository",
                    ),
                ),
            ],
            options={
                "ordering": ["pattern"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("repository", "pattern"), name="one_registration"
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="commit",
            constraint=models.UniqueConstraint(
                fields=("repository", "sha", "aside"), name="one_commit"
            ),
        ),
        migrations.AddConstraint(
            model_name="testfile",
            constraint=models.UniqueConstraint(fields=("repository", "path"), name="one_file"),
        ),
        migrations.AddConstraint(
            model_name="test",
            constraint=models.UniqueConstraint(
                fields=("file", "class_name", "case"), name="one_test"
            ),
        ),
    ]
