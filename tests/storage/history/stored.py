"""What a database holds, read without LAV's help."""

from django.db import connection


def stored_text():
    """Every cell of every table."""
    tables = [*connection.introspection.django_table_names(), "verifier_search"]
    with connection.cursor() as cursor:
        cells = []
        for table in tables:
            cursor.execute(f"SELECT * FROM {table}")
            cells += [str(cell) for row in cursor.fetchall() for cell in row]
    return "\n".join(cells)


def bytes_on_disk(folder):
    return b"".join(path.read_bytes() for path in folder.rglob("*") if path.is_file())
