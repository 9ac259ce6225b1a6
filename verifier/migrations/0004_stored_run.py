"""Renames a model. Its table stays as it is."""

from django.db import migrations


class Migration(migrations.Migration):
    dependencies = [("verifier", "0003_cache_writes")]
    operations = [
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Run", "verifier_run"),
                migrations.RenameModel("Run", "StoredRun"),
            ]
        )
    ]
