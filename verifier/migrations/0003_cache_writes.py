from django.db import migrations, models


class Migration(migrations.Migration):
    dependencies = [
        ("verifier", "0002_search_index"),
    ]

    operations = [
        migrations.AddField(
            model_name="candidate",
            name="usage_cache_write",
            field=models.BigIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="answer_cache_write",
            field=models.BigIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="run",
            name="verifier_cache_write",
            field=models.BigIntegerField(db_default=0, default=0),
        ),
        migrations.AddField(
            model_name="verdict",
            name="usage_cache_write",
            field=models.BigIntegerField(db_default=0, default=0),
        ),
    ]
