import django.db.models.deletion
import django.utils.timezone
from django.db import migrations, models

import verifier.evaluation.models
import verifier.storage.columns
import verifier.storage.config.models


class Migration(migrations.Migration):
    initial = True

    dependencies = []

    operations = [
        migrations.CreateModel(
            name="Content",
            fields=[
                ("digest", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("value", verifier.storage.columns.DocumentField()),
            ],
        ),
        migrations.CreateModel(
            name="Evaluation",
            fields=[
                (
                    "id",
                    models.CharField(
                        default=verifier.evaluation.models._new_id,
                        max_length=32,
                        primary_key=True,
                        serialize=False,
                    ),
                ),
                ("fingerprint", models.CharField(db_index=True, max_length=32)),
                ("salt", models.CharField(default="", max_length=32)),
                ("name", verifier.storage.columns.LabelField()),
                ("created", models.DateTimeField(auto_now_add=True)),
                ("plan", verifier.storage.columns.DocumentField()),
                ("bad_rows", verifier.storage.columns.DocumentField(default=list)),
                ("total", models.IntegerField()),
                ("has_content", models.BooleanField()),
                ("state", models.CharField(default="stopped", max_length=16)),
                ("error", verifier.storage.columns.LabelField(default="")),
                ("owner", verifier.storage.columns.LabelField(default="")),
                ("lease", models.CharField(default="", max_length=32)),
                ("heartbeat", models.DateTimeField(null=True)),
                ("headline", verifier.storage.columns.DocumentField(default=dict)),
            ],
        ),
        migrations.CreateModel(
            name="Installation",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "identity",
                    models.CharField(
                        default=verifier.storage.config.models._new_identity, max_length=16
                    ),
                ),
                ("revision", models.BigIntegerField(default=0)),
                ("last_error", verifier.storage.columns.LabelField(default="")),
                ("last_error_run", models.CharField(default="", max_length=32)),
                ("last_error_at", models.DateTimeField(null=True)),
            ],
        ),
        migrations.CreateModel(
            name="Run",
            fields=[
                ("id", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("kind", models.CharField(max_length=16)),
                ("origin", models.CharField(max_length=16)),
                ("created", models.DateTimeField()),
                ("owner", verifier.storage.columns.LabelField()),
                ("heartbeat", models.DateTimeField(null=True)),
                ("parent", models.CharField(default="", max_length=32)),
                ("batch", models.CharField(default="", max_length=64)),
                ("session", verifier.storage.columns.LabelField(default="")),
                ("client", verifier.storage.columns.LabelField(default="")),
                ("protocol", models.CharField(default="", max_length=16)),
                ("route", verifier.storage.columns.LabelField(default="")),
                ("model", verifier.storage.columns.LabelField(default="")),
                ("verifier_route", verifier.storage.columns.LabelField(default="")),
                ("verifier_model", verifier.storage.columns.LabelField(default="")),
                ("title", verifier.storage.columns.LabelField(default="")),
                ("has_content", models.BooleanField(default=True)),
                ("outcome", models.CharField(max_length=16)),
                ("winner", models.SmallIntegerField(null=True)),
                ("user_pick", models.SmallIntegerField(null=True)),
                ("reason", models.CharField(default="", max_length=32)),
                ("stop", models.CharField(default="", max_length=16)),
                ("error", verifier.storage.columns.LabelField(default="")),
                ("duration", models.FloatField(null=True)),
                ("candidate_count", models.SmallIntegerField(default=0)),
                ("verifier_calls", models.IntegerField(default=0)),
                ("full_calls", models.IntegerField(default=0)),
                ("answer_input", models.BigIntegerField(default=0)),
                ("answer_output", models.BigIntegerField(default=0)),
                ("answer_cached", models.BigIntegerField(default=0)),
                ("verifier_input", models.BigIntegerField(default=0)),
                ("verifier_output", models.BigIntegerField(default=0)),
                ("verifier_cached", models.BigIntegerField(default=0)),
                ("search_row", models.BigIntegerField(null=True)),
                ("document", verifier.storage.columns.DocumentField(default=dict)),
                (
                    "system",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="system_of",
                        to="verifier.content",
                    ),
                ),
                (
                    "tools",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="tools_of",
                        to="verifier.content",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Message",
            fields=[
                ("digest", models.CharField(max_length=32, primary_key=True, serialize=False)),
                (
                    "content",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="messages",
                        to="verifier.content",
                    ),
                ),
                (
                    "previous",
                    models.ForeignKey(
                        null=True,
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="next",
                        to="verifier.message",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="RelayedToolCall",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("session", verifier.storage.columns.LabelField()),
                ("call_id", verifier.storage.columns.LabelField(default="")),
                ("name", verifier.storage.columns.LabelField()),
                ("arguments", verifier.storage.columns.LabelField(default="")),
                ("created", models.DateTimeField(db_index=True)),
            ],
        ),
        migrations.CreateModel(
            name="SavedRoute",
            fields=[
                ("name", models.CharField(max_length=40, primary_key=True, serialize=False)),
                ("url", models.TextField()),
                ("messages_url", models.TextField(default="")),
                ("key", models.TextField(default="")),
                ("key_variable", models.TextField(default="")),
                ("model", models.TextField(default="")),
                ("protocol", models.CharField(default="", max_length=16)),
                ("extra_body", verifier.storage.columns.DocumentField(default=dict)),
                ("concurrency", models.PositiveIntegerField(default=0)),
                ("is_default", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="SavedSetting",
            fields=[
                ("key", models.CharField(max_length=64, primary_key=True, serialize=False)),
                ("value", verifier.storage.columns.DocumentField()),
            ],
        ),
        migrations.CreateModel(
            name="Session",
            fields=[
                ("id", verifier.storage.columns.LabelField(primary_key=True, serialize=False)),
                ("parent", verifier.storage.columns.LabelField(default="")),
                ("client", verifier.storage.columns.LabelField(default="")),
                ("last_seen", models.DateTimeField(db_index=True)),
                ("runs", models.BigIntegerField(default=0)),
                ("tokens", models.BigIntegerField(default=0)),
            ],
        ),
        migrations.CreateModel(
            name="SessionOverride",
            fields=[
                ("session", verifier.storage.columns.LabelField(primary_key=True, serialize=False)),
                ("values", verifier.storage.columns.DocumentField()),
            ],
        ),
        migrations.CreateModel(
            name="UnfinishedDeletion",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("created", models.DateTimeField(default=django.utils.timezone.now)),
                ("only_strays_left", models.BooleanField(default=False)),
            ],
        ),
        migrations.CreateModel(
            name="Counter",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("day", models.DateField()),
                ("name", models.CharField(max_length=16)),
                ("value", models.BigIntegerField(default=0)),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("day", "name"), name="one_counter")
                ],
            },
        ),
        migrations.CreateModel(
            name="DailyTotal",
            fields=[
                ("key", models.CharField(max_length=32, primary_key=True, serialize=False)),
                ("day", models.DateField()),
                ("session", verifier.storage.columns.LabelField()),
                ("model", verifier.storage.columns.LabelField()),
                ("verifier", verifier.storage.columns.LabelField()),
                ("figures", verifier.storage.columns.DocumentField()),
            ],
            options={
                "indexes": [models.Index(fields=["session", "day"], name="totals_in_scope")],
            },
        ),
        migrations.CreateModel(
            name="Review",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="review",
                        serialize=False,
                        to="verifier.run",
                    ),
                ),
                ("answer", models.CharField(max_length=8)),
                ("pick", models.SmallIntegerField(null=True)),
                ("is_close_call", models.BooleanField()),
                ("drawn_with", models.CharField(default="", max_length=32)),
            ],
        ),
        migrations.CreateModel(
            name="Candidate",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("index", models.SmallIntegerField()),
                ("state", models.CharField(max_length=16)),
                ("ended", models.FloatField(null=True)),
                ("usage_input", models.BigIntegerField(default=0)),
                ("usage_output", models.BigIntegerField(default=0)),
                ("usage_cached", models.BigIntegerField(default=0)),
                ("document", verifier.storage.columns.DocumentField(default=dict)),
                ("model", verifier.storage.columns.LabelField(default="")),
                ("length", models.IntegerField(default=0)),
                ("same_as", models.SmallIntegerField(null=True)),
                ("finish", models.CharField(default="", max_length=16)),
                ("first_token", models.FloatField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="candidates",
                        to="verifier.run",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.AddField(
            model_name="run",
            name="last_message",
            field=models.ForeignKey(
                null=True,
                on_delete=django.db.models.deletion.DO_NOTHING,
                related_name="runs",
                to="verifier.message",
            ),
        ),
        migrations.CreateModel(
            name="PaidAnswer",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("row", models.IntegerField()),
                ("key", models.CharField(db_index=True, max_length=32)),
                ("value", verifier.storage.columns.DocumentField()),
                (
                    "evaluation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="paid_answers",
                        to="verifier.evaluation",
                    ),
                ),
            ],
        ),
        migrations.CreateModel(
            name="Verdict",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                ("index", models.SmallIntegerField()),
                ("state", models.CharField(max_length=16)),
                ("ended", models.FloatField(null=True)),
                ("usage_input", models.BigIntegerField(default=0)),
                ("usage_output", models.BigIntegerField(default=0)),
                ("usage_cached", models.BigIntegerField(default=0)),
                ("document", verifier.storage.columns.DocumentField(default=dict)),
                ("a", models.SmallIntegerField()),
                ("b", models.SmallIntegerField()),
                ("round", models.CharField(max_length=8)),
                ("reward_a", models.FloatField(null=True)),
                ("reward_b", models.FloatField(null=True)),
                ("calls", models.SmallIntegerField(default=0)),
                ("started", models.FloatField(null=True)),
                (
                    "run",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="verdicts",
                        to="verifier.run",
                    ),
                ),
            ],
            options={
                "abstract": False,
            },
        ),
        migrations.CreateModel(
            name="Attachment",
            fields=[
                (
                    "id",
                    models.BigAutoField(
                        auto_created=True, primary_key=True, serialize=False, verbose_name="ID"
                    ),
                ),
                (
                    "image",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="attached_to",
                        to="verifier.content",
                    ),
                ),
                (
                    "turn",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.DO_NOTHING,
                        related_name="attachments",
                        to="verifier.content",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("turn", "image"), name="one_attachment")
                ],
            },
        ),
        migrations.CreateModel(
            name="EvaluationRow",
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
                    "evaluation",
                    models.ForeignKey(
                        on_delete=django.db.models.deletion.CASCADE,
                        related_name="rows",
                        to="verifier.evaluation",
                    ),
                ),
            ],
            options={
                "constraints": [
                    models.UniqueConstraint(fields=("evaluation", "index"), name="one_row")
                ],
            },
        ),
        migrations.CreateModel(
            name="Measure",
            fields=[
                (
                    "run",
                    models.OneToOneField(
                        on_delete=django.db.models.deletion.CASCADE,
                        primary_key=True,
                        related_name="measure",
                        serialize=False,
                        to="verifier.run",
                    ),
                ),
                ("day", models.DateField()),
                ("session", verifier.storage.columns.LabelField()),
                ("model", verifier.storage.columns.LabelField()),
                ("verifier", verifier.storage.columns.LabelField()),
                ("lead", models.FloatField(null=True)),
                ("lottery", models.IntegerField()),
                ("figures", verifier.storage.columns.DocumentField()),
            ],
            options={
                "indexes": [
                    models.Index(
                        condition=models.Q(("lead__isnull", False)),
                        fields=["lead", "lottery", "day", "model"],
                        name="closest_calls",
                    ),
                    models.Index(
                        condition=models.Q(("lead__isnull", False)),
                        fields=["lottery", "day", "model", "lead"],
                        name="random_order",
                    ),
                    models.Index(
                        condition=models.Q(("lead__isnull", False)),
                        fields=["session"],
                        name="session_reviews",
                    ),
                ],
            },
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                fields=[
                    "created",
                    "id",
                    "search_row",
                    "origin",
                    "outcome",
                    "kind",
                    "reason",
                    "model",
                ],
                name="run_list",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                fields=[
                    "session",
                    "created",
                    "id",
                    "search_row",
                    "origin",
                    "outcome",
                    "kind",
                    "reason",
                    "model",
                ],
                name="run_session",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                fields=[
                    "model",
                    "created",
                    "id",
                    "search_row",
                    "origin",
                    "outcome",
                    "kind",
                    "reason",
                ],
                name="run_model",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["batch", "created"], name="run_batch"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(fields=["parent"], name="run_parent"),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("user_pick__isnull", False)),
                fields=["user_pick"],
                name="run_picked",
            ),
        ),
        migrations.AddIndex(
            model_name="run",
            index=models.Index(
                condition=models.Q(("outcome", "running")), fields=["owner"], name="run_running"
            ),
        ),
    ]
