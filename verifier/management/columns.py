"""How the commands that take a file show its columns, and let the user change them."""

from argparse import ArgumentParser, ArgumentTypeError
from collections.abc import Callable, Sequence
from typing import TypeVar

from verifier.management.terminal import say
from verifier.storage.files.columns import UNUSED, Column, Role
from verifier.storage.files.problems import TableError
from verifier.storage.files.reading import Table

T = TypeVar("T")

_SAMPLE_LENGTH = 40


def add_column_arguments(parser: ArgumentParser, roles: Sequence[Role]) -> None:
    parser.add_argument(
        "--column",
        action="append",
        type=_choice,
        default=[],
        metavar="NAME=ROLE",
        help=f"what a column is for: {', '.join(role.key for role in roles)} or {UNUSED}",
    )
    parser.add_argument(
        "--dry-run", action="store_true", help="show how the file is read, and call no model"
    )


def read_aloud(read: Callable[[], Table[T]]) -> Table[T]:
    """Says on standard error how the columns were understood, and which rows are bad."""
    try:
        table = read()
    except TableError as error:
        _say_columns(error.columns)
        raise
    _say_columns(table.columns)
    for problem in table.problems:
        say(str(problem))
    say(f"Rows: {len(table.rows):,} usable, {len(table.problems):,} bad.")
    return table


def _say_columns(columns: Sequence[Column]) -> None:
    if not columns:
        return
    lines = [(column.name, column.role, column.sample[:_SAMPLE_LENGTH]) for column in columns]
    widths = [max(map(len, cells)) for cells in zip(*lines, strict=True)]
    say("Columns (change one with --column NAME=ROLE):")
    for line in lines:
        say("  " + "  ".join(map(str.ljust, line, widths)).rstrip())


def _choice(text: str) -> tuple[str, str]:
    name, equals, role = text.rpartition("=")
    if not equals:
        raise ArgumentTypeError("must be NAME=ROLE")
    return name.strip(), role.strip().lower()
