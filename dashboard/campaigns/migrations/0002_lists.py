import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("campaigns", "0001_initial"),
        ("catalog", "0002_messages"),
    ]

    operations = [
        migrations.AddField(
            model_name="member",
            name="by_pattern",
            field=models.BooleanField(default=False),
        ),
        migrations.CreateModel(
            name="CampaignList",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("text", models.TextField()),
                (
                    "dialect",
                    models.CharField(
                        blank=True,
                        choices=[
                            ("by_hand", "kept by hand"),
                            ("hackathon_bot", "HackathonBot"),
                            ("auto_table", "autoTable"),
                        ],
                        max_length=20,
                    ),
                ),
                ("issue", models.PositiveIntegerField(null=True)),
                ("columns", models.JSONField(default=dict)),
                ("legend", models.JSONField(default=dict)),
                ("file_ids", models.JSONField(default=dict)),
                ("numbers", models.JSONField(default=dict)),
                ("read_at", models.DateTimeField()),
                (
                    "campaign",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="+",
                        to="campaigns.campaign",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="ListRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("line", models.PositiveIntegerField()),
                ("number", models.TextField(blank=True)),
                ("name", models.TextField()),
                ("cases", models.JSONField(default=list)),
                ("mark", models.TextField(blank=True)),
                (
                    "status",
                    models.CharField(
                        choices=[
                            ("open", "open to claim"),
                            ("claimed", "claimed"),
                            ("in_review", "has a PR"),
                            ("partial", "partly done"),
                            ("done", "done"),
                            ("deferred", "deferred"),
                            ("dropped", "dropped"),
                        ],
                        max_length=20,
                    ),
                ),
                ("claimants", models.JSONField(default=list)),
                ("prs", models.JSONField(default=list)),
                ("cells", models.JSONField(default=list)),
                ("claimed_since", models.DateTimeField()),
                (
                    "campaign",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rows",
                        to="campaigns.campaign",
                    ),
                ),
                (
                    "file",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.SET_NULL,
                        related_name="+",
                        to="catalog.testfile",
                    ),
                ),
            ],
            options={
                "ordering": ["id"],
            },
        ),
    ]
