import django.utils.timezone
from django.db import migrations, models

import verifier.storage.columns


class Migration(migrations.Migration):
    dependencies = [
        ("verifier", "0004_failures"),
    ]

    operations = [
        migrations.CreateModel(
            name="ClientKey",
            fields=[
                ("name", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("digest", models.CharField(max_length=64)),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("revoked", models.DateTimeField(null=True)),
                ("daily_tokens", models.BigIntegerField(default=0)),
                ("daily_dollars", models.FloatField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="DailySpend",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("client_key", models.CharField(max_length=40)),
                ("runs", models.BigIntegerField(default=0)),
                ("tokens", models.BigIntegerField(default=0)),
                ("dollars", models.FloatField(default=0)),
            ],
        ),
        migrations.AddField(
            model_name="savedroute",
            name="model_map",
            field=verifier.storage.columns.DocumentField(db_default={}, default=dict),
        ),
        migrations.AddField(
            model_name="savedroute",
            name="serves",
            field=verifier.storage.columns.DocumentField(db_default=[], default=list),
        ),
        migrations.AddField(
            model_name="session",
            name="dollars",
            field=models.FloatField(db_default=0, db_index=True, default=0),
        ),
        migrations.AddField(
            model_name="storedrun",
            name="client_key",
            field=models.CharField(db_default="", default="", max_length=40),
        ),
        migrations.AddField(
            model_name="storedrun",
            name="low_scores",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddField(
            model_name="storedrun",
            name="partly_indexed",
            field=models.BooleanField(db_default=False, default=False),
        ),
        migrations.AddIndex(
            model_name="storedrun",
            index=models.Index(
                fields=[
                    "client_key",
                    "created",
                    "id",
                    "search_row",
                    "origin",
                    "outcome",
                    "kind",
                    "reason",
                ],
                name="run_key",
            ),
        ),
        migrations.AddIndex(
            model_name="storedrun",
            index=models.Index(
                condition=models.Q(("low_scores", True)),
                fields=["created", "id", "search_row", "origin", "outcome", "kind", "reason"],
                name="run_low_scores",
            ),
        ),
        migrations.AddIndex(
            model_name="storedrun",
            index=models.Index(
                condition=models.Q(("partly_indexed", True)),
                fields=["id"],
                name="run_partly_indexed",
            ),
        ),
        migrations.AddConstraint(
            model_name="dailyspend",
            constraint=models.UniqueConstraint(fields=("day", "client_key"), name="one_spend"),
        ),
    ]
