import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import dashboard.messages


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "0002_messages"),
        ("runs", "0011_other_builds"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="Regression",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cause", models.TextField(blank=True)),
                ("is_import_error", models.BooleanField(default=False)),
                ("is_scheduled", models.BooleanField()),
                ("suspects", dashboard.messages.MessagesField(default=list)),
                ("commit_count", models.PositiveIntegerField(null=True)),
                ("broke_at", models.DateTimeField()),
                ("opened_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("closed_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "bad_commit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.commit",
                    ),
                ),
                (
                    "bad_environment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.environment",
                    ),
                ),
                (
                    "good_commit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.commit",
                    ),
                ),
                (
                    "good_environment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.environment",
                    ),
                ),
                (
                    "platform",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.platform",
                    ),
                ),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="regressions",
                        to="catalog.repository",
                    ),
                ),
                (
                    "split_from",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="splits",
                        to="watch.regression",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="Bisection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("test_name", models.TextField()),
                ("mode", models.CharField(max_length=40)),
                ("commits", models.JSONField()),
                ("wheel_template", models.TextField(blank=True)),
                ("lays_python_over", models.BooleanField(default=False)),
                ("call_site", models.TextField(blank=True)),
                ("diff_limit", models.FloatField(null=True)),
                (
                    "origin",
                    models.CharField(
                        choices=[
                            ("site", "Site"),
                            ("check", "Check"),
                            ("scheduler", "Scheduler"),
                            ("command", "Command"),
                        ],
                        max_length=20,
                    ),
                ),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("finished_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("found", "culprit found"),
                            ("range", "narrowed to a range"),
                            ("build", "it takes builds to tell"),
                            ("flaky", "flaky, so nobody is blamed"),
                            ("unconfirmed", "not reproduced"),
                            ("stopped", "stopped"),
                        ],
                        max_length=20,
                    ),
                ),
                ("explanation", dashboard.messages.MessageField(blank=True)),
                ("culprit", models.CharField(blank=True, db_index=True, max_length=64)),
                ("candidates", models.JSONField(default=list)),
                ("blamed", models.ManyToManyField(related_name="blamed_by", to="catalog.test")),
                (
                    "environment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.environment",
                    ),
                ),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bisections",
                        to="catalog.repository",
                    ),
                ),
                (
                    "started_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "regression",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="bisections",
                        to="watch.regression",
                    ),
                ),
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.CreateModel(
            name="BisectionStep",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("position", models.PositiveIntegerField()),
                ("is_confirmation", models.BooleanField()),
                ("path", models.TextField(blank=True)),
                (
                    "outcome",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("pass", "passes"),
                            ("fail", "fails"),
                            ("import_error", "fails to import"),
                            ("flaky", "both passes and fails"),
                            ("untestable", "cannot be tested"),
                        ],
                        max_length=20,
                    ),
                ),
                ("detail", dashboard.messages.MessageField(blank=True)),
                ("diffs", models.JSONField(default=dict)),
                (
                    "bisection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="steps",
                        to="watch.bisection",
                    ),
                ),
                (
                    "run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.run",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
                "constraints": [
                    models.UniqueConstraint(
                        fields=("bisection", "position", "is_confirmation"),
                        name="one_bisection_step",
                    )
                ],
            },
        ),
        migrations.CreateModel(
            name="RegressedCell",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("mode", models.CharField(max_length=40)),
                (
                    "ending",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("fixed", "passes again"),
                            ("silenced", "no longer broken, but not migrated"),
                            ("gone", "no longer on the branch"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "ended_by",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.commit",
                    ),
                ),
                (
                    "good_commit",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.commit",
                    ),
                ),
                (
                    "good_environment",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.environment",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.job",
                    ),
                ),
                (
                    "platform",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.platform",
                    ),
                ),
                (
                    "test",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="regressed_cells",
                        to="catalog.test",
                    ),
                ),
                (
                    "regression",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cells",
                        to="watch.regression",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("ending", "")),
                        fields=("test", "platform", "mode"),
                        name="one_open_regression",
                    )
                ],
            },
        ),
        migrations.AddConstraint(
            model_name="bisection",
            constraint=models.UniqueConstraint(
                condition=models.Q(("finished_at", None)),
                fields=("regression",),
                name="one_open_bisection",
            ),
        ),
    ]
