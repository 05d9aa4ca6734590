import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="History",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("rev", models.TextField()),
                ("since", models.TextField(blank=True)),
                ("start", models.CharField(blank=True, max_length=64)),
                ("tip", models.CharField(blank=True, max_length=64)),
                ("read", models.PositiveIntegerField(default=0)),
                ("total", models.PositiveIntegerField(default=0)),
                ("problem", models.TextField(blank=True)),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="histories",
                        to="catalog.repository",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "histories",
            },
        ),
        migrations.CreateModel(
            name="File",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField()),
                ("needs", models.JSONField(default=list)),
                ("is_searched", models.BooleanField(default=False)),
                ("suspects", models.JSONField(default=list)),
                ("borrowed", models.JSONField(default=list)),
                (
                    "history",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="files",
                        to="history.history",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Step",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("sha", models.CharField(db_index=True, max_length=64)),
                ("committed_at", models.DateTimeField()),
                ("title", models.TextField()),
                ("author", models.TextField(blank=True)),
                ("pr", models.PositiveIntegerField(db_index=True, null=True)),
                ("is_revert", models.BooleanField(default=False)),
                ("reverts", models.PositiveIntegerField(null=True)),
                ("is_start", models.BooleanField(default=False)),
                (
                    "history",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="history.history",
                    ),
                ),
            ],
            options={
                "ordering": ["position"],
            },
        ),
        migrations.CreateModel(
            name="Move",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("old", models.TextField()),
                ("new", models.TextField(db_index=True)),
                (
                    "step",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="moves",
                        to="history.step",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Gap",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField(blank=True)),
                ("blob", models.CharField(blank=True, max_length=64)),
                ("reason", models.TextField()),
                ("fallback", models.CharField(blank=True, max_length=64)),
                (
                    "step",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="gaps",
                        to="history.step",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tag",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("series", models.TextField(db_index=True)),
                ("name", models.TextField()),
                (
                    "step",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tags",
                        to="history.step",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Tally",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("folder", models.TextField()),
                ("family", models.CharField(max_length=20)),
                ("modes", models.CharField(blank=True, max_length=40)),
                ("added", models.IntegerField()),
                (
                    "step",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tallies",
                        to="history.step",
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
                ("file", models.TextField()),
                ("class_name", models.TextField()),
                ("case", models.TextField()),
                ("family", models.CharField(max_length=20)),
                ("modes", models.CharField(blank=True, max_length=40)),
                ("exists", models.BooleanField(default=True)),
                (
                    "history",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tests",
                        to="history.history",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Change",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file", models.TextField()),
                ("class_name", models.TextField()),
                ("case", models.TextField()),
                ("family", models.CharField(max_length=20)),
                ("modes", models.CharField(blank=True, max_length=40)),
                (
                    "kind",
                    models.CharField(
                        choices=[
                            ("added", "Added"),
                            ("changed", "Changed"),
                            ("removed", "Removed"),
                        ],
                        max_length=10,
                    ),
                ),
                ("old_modes", models.CharField(blank=True, max_length=40)),
                (
                    "cause",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("edit", "by an edit"),
                            ("list", "by the white list"),
                            ("list_edit", "by the white list and an edit"),
                            ("cmake", "by CMake's flags"),
                            ("harness", "by the harness or its lists"),
                            ("default", "by the default IR"),
                            ("unread", "by a file that could not be read or found"),
                        ],
                        max_length=10,
                    ),
                ),
                ("edited", models.BooleanField(default=False)),
                ("old_file", models.TextField(blank=True)),
                ("old_name", models.TextField(blank=True)),
                (
                    "step",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="history.step",
                    ),
                ),
                (
                    "test",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="changes",
                        to="history.test",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="ToleranceChange",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file", models.TextField(db_index=True)),
                ("function", models.TextField()),
                ("parameter", models.TextField()),
                ("old", models.FloatField(null=True)),
                ("new", models.FloatField(null=True)),
                ("loosened", models.BooleanField()),
                (
                    "step",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="tolerance_changes",
                        to="history.step",
                    ),
                ),
                (
                    "tests",
                    models.ManyToManyField(related_name="tolerance_changes", to="history.test"),
                ),
            ],
        ),
        migrations.AddConstraint(
            model_name="history",
            constraint=models.UniqueConstraint(fields=("repository", "rev"), name="one_history"),
        ),
        migrations.AddConstraint(
            model_name="file",
            constraint=models.UniqueConstraint(fields=("history", "path"), name="one_history_file"),
        ),
        migrations.AddConstraint(
            model_name="step",
            constraint=models.UniqueConstraint(fields=("history", "position"), name="one_step"),
        ),
        migrations.AddIndex(
            model_name="test",
            index=models.Index(
                fields=["history", "file", "class_name", "case"], name="history_test_by_name"
            ),
        ),
    ]
