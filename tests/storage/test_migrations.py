import pytest
from django.core.management import call_command
from django.db.migrations import AddField
from django.db.migrations.loader import MigrationLoader


@pytest.mark.django_db
def test_the_migrations_match_the_models(capsys):
    call_command("makemigrations", "--check", "--dry-run")
    assert "No changes detected" in capsys.readouterr().out


def test_a_worker_that_is_not_upgraded_yet_can_leave_out_each_new_column():
    added = [
        operation.field
        for (app, _), migration in MigrationLoader(None).disk_migrations.items()
        if app == "verifier" and not migration.initial
        for operation in migration.operations
        if isinstance(operation, AddField)
    ]
    assert added
    assert all(field.null or field.has_db_default() for field in added)
