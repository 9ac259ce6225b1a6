from django.db import migrations

import verifier.storage.columns


class Migration(migrations.Migration):
    dependencies = [("verifier", "0003_cache_writes")]
    operations = [
        # Only the model is renamed. Its table stays as it is.
        migrations.SeparateDatabaseAndState(
            state_operations=[
                migrations.AlterModelTable("Run", "verifier_run"),
                migrations.RenameModel("Run", "StoredRun"),
            ]
        ),
        migrations.AddField(
            "installation", "last_failure", verifier.storage.columns.DocumentField(null=True)
        ),
    ]
