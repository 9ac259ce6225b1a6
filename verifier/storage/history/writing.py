"""Writes to history's tables: one writer at a time, and many rows to a statement."""

from collections.abc import Iterator, Mapping, Sequence
from functools import cache
from typing import Any, Literal, TypeVar

from django.db import connection, connections, models

from verifier.storage.columns import DocumentField, LabelField

T = TypeVar("T")

#: Under every database's limit on the parameters of one statement.
MAX_PARAMETERS = 900
_LOCK_KEY = int.from_bytes(b"LAV runs")
_CONVERTED = (DocumentField, LabelField, models.DateField)


def lock_history() -> None:
    """Until the transaction ends, nobody deletes content that this one counts on, or the reverse.

    SQLite has only one writer anyway.
    """
    if connection.vendor == "postgresql":
        with connection.cursor() as cursor:
            cursor.execute("SELECT pg_advisory_xact_lock(%s)", [_LOCK_KEY])


def chunks(items: Sequence[T], size: int = MAX_PARAMETERS) -> Iterator[Sequence[T]]:
    return (items[start : start + size] for start in range(0, len(items), size))


def placeholders(count: int, each: str = "%s") -> str:
    return ", ".join([each] * count)


def insert(
    model: type[models.Model],
    rows: Sequence[Mapping[str, Any]],
    *,
    existing: Literal["refuse", "keep", "replace"] = "refuse",
) -> None:
    """Like `bulk_create`, but without the model instances, which take most of its time.

    The recorder shares the interpreter with the gateway. A column that a row lacks is NULL.
    """
    database = connections["default"]
    fields = _given_fields(model)
    quote = database.ops.quote_name
    names = [quote(field.attname) for field in fields]
    ending = {
        "refuse": "",
        "keep": "ON CONFLICT DO NOTHING",
        "replace": f"ON CONFLICT ({quote(model._meta.pk.attname)}) DO UPDATE SET "
        + ", ".join(f"{name} = excluded.{name}" for name in names[1:]),
    }[existing]
    converted = [(i, field) for i, field in enumerate(fields) if isinstance(field, _CONVERTED)]
    with database.cursor() as cursor:
        for chunk in chunks(rows, MAX_PARAMETERS // len(fields)):
            values: list[Any] = []
            for row in chunk:
                cells = [row.get(field.attname) for field in fields]
                for i, field in converted:
                    cells[i] = field.get_db_prep_value(cells[i], database)
                values += cells
            groups = placeholders(len(chunk), f"({placeholders(len(fields))})")
            cursor.execute(
                f"INSERT INTO {model._meta.db_table} ({', '.join(names)}) VALUES {groups} {ending}",
                values,
            )


@cache
def _given_fields(model: type[models.Model]) -> list["models.Field[Any, Any]"]:
    return [field for field in model._meta.concrete_fields if field is not model._meta.auto_field]
