import django.db.models.deletion
from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("catalog", "0002_messages"),
        ("watch", "0001_initial"),
    ]

    operations = [
        migrations.CreateModel(
            name="Triage",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("cause", models.TextField(blank=True)),
                ("cause_key", models.CharField(max_length=64)),
                (
                    "status",
                    models.CharField(
                        choices=[("new", "new"), ("known", "known"), ("wont_fix", "won't fix")],
                        default="new",
                        max_length=20,
                    ),
                ),
                ("owner", models.CharField(blank=True, max_length=100)),
                ("note", models.TextField(blank=True)),
                ("link", models.TextField(blank=True)),
                ("updated_by", models.TextField()),
                ("updated_at", models.DateTimeField(auto_now=True)),
                (
                    "regression",
                    models.OneToOneField(
                        null=True,
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="triage",
                        to="watch.regression",
                    ),
                ),
                (
                    "repository",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="triages",
                        to="catalog.repository",
                    ),
                ),
            ],
            options={
                "ordering": ["-updated_at"],
                "constraints": [
                    models.UniqueConstraint(
                        condition=models.Q(("regression", None)),
                        fields=("repository", "cause_key"),
                        name="one_triage_of_a_cause",
                    )
                ],
            },
        ),
    ]
