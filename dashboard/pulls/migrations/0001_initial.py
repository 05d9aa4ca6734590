import django.db.models.deletion
from django.conf import settings
from django.db import migrations, models


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "0001_initial"),
        ("runs", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Hint",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=120, unique=True)),
                ("number", models.PositiveIntegerField()),
                ("login", models.TextField(blank=True)),
                ("github_user", models.PositiveBigIntegerField(null=True)),
                ("sha", models.CharField(blank=True, max_length=64)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("done", models.BooleanField(db_index=True, default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Check",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("base_ref", models.TextField(blank=True)),
                ("modes", models.JSONField()),
                ("more_tests", models.JSONField(default=list)),
                ("reading", models.JSONField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("unapproved", "needs approval"),
                            ("waiting", "waiting"),
                            ("running", "running"),
                            ("finished", "finished"),
                            ("superseded", "superseded"),
                        ],
                        db_index=True,
                        max_length=20,
                    ),
                ),
                ("problem", models.TextField(blank=True)),
                ("approved_by", models.TextField(blank=True)),
                ("left_out", models.JSONField(default=list)),
                ("unbuilt", models.JSONField(default=list)),
                (
                    "verdict",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("failure", "failure"),
                            ("incomplete", "incomplete"),
                            ("needs_review", "needs review"),
                            ("success", "success"),
                        ],
                        max_length=20,
                    ),
                ),
                ("sentence", models.TextField(blank=True)),
                ("gaps", models.JSONField(default=list)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(null=True)),
                ("posted_status", models.TextField(blank=True)),
                ("status_in_doubt", models.BooleanField(default=False)),
                (
                    "asked_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "base",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.commit",
                    ),
                ),
                (
                    "base_run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
                (
                    "head",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.commit",
                    ),
                ),
                (
                    "head_run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
                (
                    "platform",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.platform",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Finding",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("file", models.TextField()),
                ("class_name", models.TextField(blank=True)),
                ("case", models.TextField(blank=True)),
                ("mode", models.CharField(max_length=40)),
                (
                    "change",
                    models.CharField(
                        choices=[
                            ("removed", "removed"),
                            ("flaky", "flaky"),
                            ("unknown", "unknown"),
                            ("new_failure", "new failure"),
                            ("still_failing", "still failing"),
                            ("added", "added"),
                            ("skipped", "skipped"),
                            ("opted_out", "opted out"),
                            ("unchecked", "unchecked"),
                            ("loosened", "loosened"),
                            ("enabled", "enabled"),
                            ("fixed", "fixed"),
                            ("unchanged", "unchanged"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "verdict",
                    models.CharField(
                        choices=[
                            ("failure", "failure"),
                            ("incomplete", "incomplete"),
                            ("needs_review", "needs review"),
                            ("success", "success"),
                        ],
                        max_length=20,
                    ),
                ),
                ("rank", models.PositiveSmallIntegerField()),
                ("detail", models.TextField(blank=True)),
                ("base_state", models.CharField(blank=True, max_length=20)),
                ("head_state", models.CharField(blank=True, max_length=20)),
                (
                    "base_result",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.result",
                    ),
                ),
                (
                    "head_result",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.result",
                    ),
                ),
                (
                    "of_check",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="findings",
                        to="pulls.check",
                    ),
                ),
            ],
            options={
                "ordering": ["rank", "id"],
            },
        ),
        migrations.CreateModel(
            name="Options",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("posting_since", models.DateTimeField(null=True)),
                ("comments_read_at", models.DateTimeField(auto_now_add=True)),
                ("problem", models.TextField(blank=True)),
                (
                    "platform",
                    models.ForeignKey(
                        blank=True,
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="runs.platform",
                    ),
                ),
                (
                    "repository",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="catalog.repository",
                    ),
                ),
            ],
            options={
                "verbose_name_plural": "options",
            },
        ),
        migrations.CreateModel(
            name="Pick",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("path", models.TextField(db_index=True)),
                ("base_path", models.TextField(blank=True, db_index=True)),
                ("is_deleted", models.BooleanField(default=False)),
                ("reasons", models.JSONField()),
                ("selectors", models.JSONField(default=list)),
                (
                    "base_job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.job",
                    ),
                ),
                (
                    "head_job",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.job",
                    ),
                ),
                (
                    "of_check",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="picks",
                        to="pulls.check",
                    ),
                ),
            ],
            options={
                "ordering": ["path"],
            },
        ),
        migrations.CreateModel(
            name="Pull",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("number", models.PositiveIntegerField(null=True)),
                ("branch", models.TextField(blank=True)),
                ("title", models.TextField(blank=True)),
                ("author", models.TextField(blank=True)),
                ("is_open", models.BooleanField(default=True)),
                ("is_fork", models.BooleanField(default=True)),
                ("head_sha", models.CharField(blank=True, max_length=64)),
                ("base_ref", models.TextField(blank=True)),
                ("updated_at", models.DateTimeField(null=True)),
                ("problem", models.TextField(blank=True)),
                ("retry_at", models.DateTimeField(null=True)),
                ("comment_id", models.PositiveBigIntegerField(null=True)),
                ("comment_mark", models.CharField(blank=True, max_length=32)),
                ("comment_digest", models.CharField(blank=True, max_length=64)),
                (
                    "latest",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="pulls.check",
                    ),
                ),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="pulls",
                        to="catalog.repository",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="check",
            name="pull",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.CASCADE,
                related_name="checks",
                to="pulls.pull",
            ),
        ),
        migrations.AddConstraint(
            model_name="pull",
            constraint=models.UniqueConstraint(fields=("repository", "number"), name="one_pull"),
        ),
        migrations.AddConstraint(
            model_name="pull",
            constraint=models.UniqueConstraint(
                condition=models.Q(("number", None)),
                fields=("repository", "branch"),
                name="one_branch",
            ),
        ),
    ]
