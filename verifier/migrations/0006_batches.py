from django.db import migrations, models

import verifier.storage.columns


class Migration(migrations.Migration):
    dependencies = [
        ("verifier", "0005_keys_and_spending"),
    ]

    operations = [
        migrations.AddField(
            model_name="evaluation",
            name="failure",
            field=verifier.storage.columns.DocumentField(null=True),
        ),
        migrations.AddField(
            model_name="evaluation",
            name="unit",
            field=models.CharField(db_default="line", default="line", max_length=4),
        ),
    ]
