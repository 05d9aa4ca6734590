import datetime

import django.db.models.deletion
import django.utils.timezone
from django.conf import settings
from django.db import migrations, models

import dashboard.runs.models.fields


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("catalog", "0001_initial"),
        migrations.swappable_dependency(settings.AUTH_USER_MODEL),
    ]

    operations = [
        migrations.CreateModel(
            name="CustomMode",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=40, unique=True)),
                ("base", models.CharField(max_length=40)),
                ("flags", models.JSONField()),
                ("removed", models.BooleanField(default=False)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Platform",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.TextField(unique=True)),
                ("device", models.TextField()),
                ("cuda", models.TextField(blank=True)),
                ("cinn", models.BooleanField()),
                ("wheel_template", models.TextField(blank=True)),
                ("pull_wheel_template", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Worker",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("name", models.CharField(max_length=100, unique=True)),
                ("token_hash", models.CharField(max_length=64, unique=True)),
                ("former_hashes", models.JSONField(default=list)),
                ("revoked_at", models.DateTimeField(null=True)),
                ("seen_at", models.DateTimeField(null=True)),
                ("presence_hash", models.CharField(blank=True, max_length=64)),
                ("host", models.TextField(blank=True)),
                ("slots", models.JSONField(default=list)),
                ("problem", models.TextField(blank=True)),
            ],
            options={
                "ordering": ["name"],
            },
        ),
        migrations.CreateModel(
            name="Environment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("key", models.CharField(max_length=64, unique=True)),
                ("interpreter", models.TextField()),
                ("paddle", models.TextField()),
                ("paddle_commit", models.TextField()),
                ("numpy", models.TextField()),
                ("python", models.TextField()),
                ("default_mode", models.CharField(max_length=40)),
                ("network_off", models.BooleanField()),
                ("sandboxed", models.BooleanField()),
                (
                    "host",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.environment",
                    ),
                ),
                (
                    "platform",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="environments",
                        to="runs.platform",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Job",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("blob", models.CharField(max_length=64)),
                ("spec", models.JSONField()),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("queued", "Queued"),
                            ("running", "Running"),
                            ("done", "Done"),
                            ("cancelled", "Cancelled"),
                            ("lost", "Lost"),
                        ],
                        default="queued",
                        max_length=20,
                    ),
                ),
                ("attempt", models.PositiveIntegerField(default=0)),
                ("setbacks", models.PositiveIntegerField(default=0)),
                ("error", models.TextField(blank=True)),
                ("failed_there", models.BooleanField(default=False)),
                ("slot", models.PositiveSmallIntegerField(null=True)),
                ("ticket", models.CharField(blank=True, max_length=32)),
                ("logs_removed", models.BooleanField(default=False)),
                ("queued_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("lease_ends_at", models.DateTimeField(null=True)),
                ("started_at", models.DateTimeField(db_index=True, null=True)),
                ("finished_at", models.DateTimeField(null=True)),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="jobs",
                        to="catalog.testfile",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Collection",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("ok", "collected"),
                            ("import_error", "fails to import"),
                            ("no_cases", "has no cases"),
                        ],
                        max_length=20,
                    ),
                ),
                ("variants", models.JSONField()),
                ("enabled", models.JSONField()),
                ("origins", models.JSONField(default=dict)),
                ("doubts", models.JSONField(default=list)),
                ("depends_on", models.JSONField()),
                ("unmatched", models.JSONField()),
                ("expected", models.PositiveIntegerField()),
                ("cause", models.TextField(blank=True)),
                ("traceback", models.TextField(blank=True)),
                ("log", models.TextField(blank=True)),
                ("warnings", models.JSONField()),
                (
                    "job",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="collection",
                        to="runs.job",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Result",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("variant", models.CharField(blank=True, max_length=40)),
                ("mode", models.CharField(max_length=40)),
                ("enabled", models.BooleanField()),
                ("start", models.CharField(max_length=20)),
                ("outcome", models.CharField(max_length=20)),
                ("proof", models.CharField(blank=True, max_length=20)),
                ("observed", models.JSONField()),
                ("assertions", models.PositiveBigIntegerField()),
                ("asked", models.BooleanField()),
                ("max_abs_diff", dashboard.runs.models.fields.FigureField(null=True)),
                ("max_rel_diff", dashboard.runs.models.fields.FigureField(null=True)),
                ("tolerance_used", dashboard.runs.models.fields.FigureField(null=True)),
                ("cause", models.TextField(blank=True)),
                ("note", models.TextField(blank=True)),
                ("signal", models.CharField(blank=True, max_length=40)),
                ("order_dependent", models.BooleanField()),
                ("flaky", models.BooleanField(default=False)),
                ("seed", models.PositiveBigIntegerField(default=0)),
                ("operator", models.TextField(blank=True)),
                ("precision", models.CharField(blank=True, max_length=20)),
                ("tested_precision", models.CharField(blank=True, max_length=20)),
                ("dtypes", models.JSONField(default=list)),
                ("takes_decorator", models.BooleanField(null=True)),
                ("passing_tolerance", models.JSONField(null=True)),
                ("across", models.JSONField(null=True)),
                (
                    "across_finding",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("mismatch", "Mismatch"),
                            ("diff", "Diff"),
                            ("unrepeatable", "Unrepeatable"),
                        ],
                        max_length=20,
                    ),
                ),
                ("across_diff", dashboard.runs.models.fields.FigureField(null=True)),
                ("seconds", models.FloatField()),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("comparisons", models.JSONField()),
                ("other_attempts", models.JSONField()),
                ("traceback", models.TextField(blank=True)),
                ("log", models.TextField(blank=True)),
                (
                    "commit",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.commit",
                    ),
                ),
                (
                    "environment",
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
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="results",
                        to="runs.job",
                    ),
                ),
                (
                    "test",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="results",
                        to="catalog.test",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Cell",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("mode", models.CharField(max_length=40)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("migrated", "migrated"),
                            ("ready", "ready"),
                            ("unproven", "unproven"),
                            ("flaky", "flaky"),
                            ("blocked", "blocked"),
                            ("broken", "broken"),
                            ("skipped", "skipped"),
                            ("unavailable", "unavailable"),
                            ("not_run", "not run"),
                            ("not_applicable", "not applicable"),
                        ],
                        default="not_run",
                        max_length=20,
                    ),
                ),
                (
                    "cleared",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("import_error", "No result since its file failed to import."),
                            ("opted_out", "No result since the test stopped enabling this mode."),
                            (
                                "doubt",
                                "It failed on its first try, and the second try has not ended.",
                            ),
                        ],
                        max_length=20,
                    ),
                ),
                ("measured_at", models.DateTimeField(null=True)),
                (
                    "commit",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.commit",
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cells",
                        to="catalog.testfile",
                    ),
                ),
                (
                    "test",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="cells",
                        to="catalog.test",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.job",
                    ),
                ),
                (
                    "platform",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.platform",
                    ),
                ),
                (
                    "result",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.result",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("title", models.TextField()),
                ("modes", models.JSONField()),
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
                (
                    "priority",
                    models.PositiveSmallIntegerField(
                        choices=[
                            (0, "asked for by a person"),
                            (1, "pull request check"),
                            (2, "scheduled"),
                        ]
                    ),
                ),
                ("untrusted", models.BooleanField()),
                ("wheel", models.TextField(blank=True)),
                ("fingerprint", models.CharField(max_length=64)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("seen_at", models.DateTimeField(default=django.utils.timezone.now)),
                ("cancelled_at", models.DateTimeField(null=True)),
                ("finished_at", models.DateTimeField(db_index=True, null=True)),
                (
                    "cancelled_by",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to=settings.AUTH_USER_MODEL,
                    ),
                ),
                (
                    "commit",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="runs",
                        to="catalog.commit",
                    ),
                ),
                (
                    "environment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="runs",
                        to="runs.environment",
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
            ],
            options={
                "ordering": ["-id"],
            },
        ),
        migrations.AddField(
            model_name="job",
            name="run",
            field=models.ForeignKey(
                on_delete=django.db.models.deletion.CASCADE, related_name="jobs", to="runs.run"
            ),
        ),
        migrations.CreateModel(
            name="Schedule",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "trigger",
                    models.CharField(
                        choices=[("nightly", "nightly"), ("commit", "on each new commit")],
                        max_length=20,
                    ),
                ),
                ("at", models.TimeField(default=datetime.time(18, 0))),
                ("tests", models.JSONField()),
                ("modes", models.JSONField()),
                ("enabled_only", models.BooleanField(default=False)),
                ("follows_builds", models.BooleanField(default=False)),
                ("paused", models.BooleanField(default=False)),
                ("created_at", models.DateTimeField(auto_now_add=True)),
                ("fired_at", models.DateTimeField(null=True)),
                ("problem", models.TextField(blank=True)),
                (
                    "last_run",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="runs.run",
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
                        related_name="schedules",
                        to="catalog.repository",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
        migrations.CreateModel(
            name="Site",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("mode", models.CharField(max_length=40)),
                ("variant", models.CharField(blank=True, max_length=40)),
                ("name", models.TextField()),
                ("file", models.TextField()),
                ("line", models.PositiveIntegerField()),
                ("dtype", models.CharField(max_length=40)),
                ("max_abs_diff", dashboard.runs.models.fields.FigureField(null=True)),
                ("tolerance_used", dashboard.runs.models.fields.FigureField(null=True)),
                ("atol", dashboard.runs.models.fields.FigureField(null=True)),
                ("rtol", dashboard.runs.models.fields.FigureField(null=True)),
                ("scale", dashboard.runs.models.fields.FigureField(null=True)),
                ("passed", models.BooleanField()),
                ("zeros_pass", models.BooleanField()),
                ("usual_diff", models.FloatField(null=True)),
                ("lowest_diff", models.FloatField(null=True)),
                ("growth", models.FloatField(null=True)),
                ("peak_abs", models.FloatField(default=0)),
                ("peak_rel", models.FloatField(default=0)),
                ("peak_used", models.FloatField(default=0)),
                ("slack", models.FloatField(default=0)),
                ("former_atol", dashboard.runs.models.fields.FigureField(null=True)),
                ("former_rtol", dashboard.runs.models.fields.FigureField(null=True)),
                ("rescued_by", models.TextField(blank=True)),
                (
                    "commit",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.commit",
                    ),
                ),
                (
                    "lowest_commit",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.commit",
                    ),
                ),
                (
                    "lowest_environment",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.environment",
                    ),
                ),
                (
                    "platform",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.platform",
                    ),
                ),
                (
                    "result",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="+",
                        to="runs.result",
                    ),
                ),
                (
                    "test",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="sites",
                        to="catalog.test",
                    ),
                ),
                (
                    "usual_commit",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.commit",
                    ),
                ),
                (
                    "usual_environment",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.environment",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Subtotal",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("mode", models.CharField(max_length=40)),
                (
                    "state",
                    models.CharField(
                        choices=[
                            ("migrated", "migrated"),
                            ("ready", "ready"),
                            ("unproven", "unproven"),
                            ("flaky", "flaky"),
                            ("blocked", "blocked"),
                            ("broken", "broken"),
                            ("skipped", "skipped"),
                            ("unavailable", "unavailable"),
                            ("not_run", "not run"),
                            ("not_applicable", "not applicable"),
                        ],
                        max_length=20,
                    ),
                ),
                ("tests", models.PositiveIntegerField()),
                ("oldest", models.DateTimeField(null=True)),
                ("newest", models.DateTimeField(null=True)),
                ("agrees", models.BooleanField(db_default=False)),
                (
                    "commit",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.commit",
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="subtotals",
                        to="catalog.testfile",
                    ),
                ),
                (
                    "job",
                    models.ForeignKey(
                        db_index=False,
                        null=True,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.job",
                    ),
                ),
                (
                    "platform",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.platform",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Offer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("unavailable", models.JSONField()),
                ("why_no_sandbox", models.TextField(blank=True)),
                (
                    "environment",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="offers",
                        to="runs.environment",
                    ),
                ),
                (
                    "worker",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="offers",
                        to="runs.worker",
                    ),
                ),
            ],
        ),
        migrations.AddField(
            model_name="job",
            name="worker",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.SET_NULL,
                related_name="jobs",
                to="runs.worker",
            ),
        ),
        migrations.CreateModel(
            name="Flip",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("mode", models.CharField(max_length=40)),
                (
                    "was",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("migrated", "migrated"),
                            ("ready", "ready"),
                            ("unproven", "unproven"),
                            ("flaky", "flaky"),
                            ("blocked", "blocked"),
                            ("broken", "broken"),
                            ("skipped", "skipped"),
                            ("unavailable", "unavailable"),
                            ("not_run", "not run"),
                            ("not_applicable", "not applicable"),
                        ],
                        max_length=20,
                    ),
                ),
                (
                    "now",
                    models.CharField(
                        choices=[
                            ("migrated", "migrated"),
                            ("ready", "ready"),
                            ("unproven", "unproven"),
                            ("flaky", "flaky"),
                            ("blocked", "blocked"),
                            ("broken", "broken"),
                            ("skipped", "skipped"),
                            ("unavailable", "unavailable"),
                            ("not_run", "not run"),
                            ("not_applicable", "not applicable"),
                        ],
                        max_length=20,
                    ),
                ),
                ("at", models.DateTimeField()),
                (
                    "commit",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.commit",
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="flips",
                        to="catalog.testfile",
                    ),
                ),
                (
                    "test",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="flips",
                        to="catalog.test",
                    ),
                ),
                (
                    "platform",
                    models.ForeignKey(
                        db_index=False,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.platform",
                    ),
                ),
            ],
            options={
                "indexes": [
                    models.Index(fields=["platform", "mode", "test"], name="flip_by_cell"),
                    models.Index(
                        condition=models.Q(("was", ""), _negated=True),
                        fields=["platform", "at"],
                        name="flip_by_age",
                    ),
                ],
            },
        ),
        migrations.CreateModel(
            name="FileState",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("stale", models.BooleanField(default=False)),
                (
                    "checked",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="catalog.commit",
                    ),
                ),
                (
                    "collection",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.PROTECT,
                        related_name="+",
                        to="runs.collection",
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="states",
                        to="catalog.testfile",
                    ),
                ),
                (
                    "platform",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="runs.platform",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("file", "platform"), name="one_file_state")
                ],
            },
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(fields=["test", "commit"], name="result_by_test"),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(fields=["job", "across_finding"], name="result_by_finding"),
        ),
        migrations.AddIndex(
            model_name="result",
            index=models.Index(fields=["job", "outcome"], name="result_by_outcome"),
        ),
        migrations.AddConstraint(
            model_name="result",
            constraint=models.UniqueConstraint(
                fields=("job", "test", "variant", "mode"), name="one_result"
            ),
        ),
        migrations.AddIndex(
            model_name="cell",
            index=models.Index(
                fields=["file", "platform", "mode", "state", "test"], name="cell_by_file"
            ),
        ),
        migrations.AddConstraint(
            model_name="cell",
            constraint=models.UniqueConstraint(
                fields=("test", "platform", "mode"), name="one_cell"
            ),
        ),
        migrations.AddConstraint(
            model_name="run",
            constraint=models.UniqueConstraint(
                condition=models.Q(
                    ("finished_at", None), models.Q(("origin", "command"), _negated=True)
                ),
                fields=("fingerprint",),
                name="one_open_run",
            ),
        ),
        migrations.AddConstraint(
            model_name="site",
            constraint=models.UniqueConstraint(
                fields=("test", "platform", "mode", "variant", "name"), name="one_site"
            ),
        ),
        migrations.AddConstraint(
            model_name="offer",
            constraint=models.UniqueConstraint(fields=("worker", "environment"), name="one_offer"),
        ),
        migrations.AddIndex(
            model_name="job",
            index=models.Index(fields=["status", "run", "id"], name="job_by_status"),
        ),
    ]
