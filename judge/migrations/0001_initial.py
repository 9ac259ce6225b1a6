import django.db.models.deletion
from django.db import migrations, models

import verifier.storage.columns


class Migration(migrations.Migration):
    initial = True

    dependencies = [
        ("verifier", "0006_batches"),
    ]

    operations = [
        migrations.CreateModel(
            name="EchoFile",
            fields=[
                ("fingerprint", models.CharField(db_index=True, max_length=32)),
                ("name", verifier.storage.columns.LabelField()),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("unit", models.CharField(db_default="line", default="line", max_length=4)),
                ("bad_rows", verifier.storage.columns.DocumentField(default=list)),
                ("total", models.IntegerField()),
                ("has_content", models.BooleanField()),
                ("state", models.CharField(default="stopped", max_length=16)),
                ("error", verifier.storage.columns.LabelField(default="")),
                ("failure", verifier.storage.columns.DocumentField(null=True)),
                ("owner", verifier.storage.columns.LabelField(default="")),
                ("lease", models.CharField(default="", max_length=32)),
                ("heartbeat", models.DateTimeField(null=True)),
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="+",
                        serialize=False,
                        to="verifier.storedrun",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="EchoRow",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("index", models.IntegerField()),
                ("line", models.IntegerField()),
                ("name", verifier.storage.columns.LabelField(default="")),
                ("title", verifier.storage.columns.LabelField(default="")),
                ("state", models.CharField(default="waiting", max_length=16)),
                ("result", verifier.storage.columns.DocumentField(null=True)),
                ("example", verifier.storage.columns.DocumentField(null=True)),
                (
                    "file",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rows",
                        to="judge.echofile",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("file", "index"), name="one_echo_row")
                ],
            },
        ),
    ]
