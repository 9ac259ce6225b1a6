"""What is wrong with a file, or with one of its rows."""

from collections.abc import Sequence
from typing import Any, Literal

from django.utils.translation import gettext as _
from msgspec import Struct
from msgspec.structs import replace

from verifier.core.errors import LavError
from verifier.core.failure import Failure
from verifier.storage.files.columns import Column

#: Rows of CSV and .xlsx are numbered as a spreadsheet shows them, and those of JSON by line.
Unit = Literal["line", "row"]


class TableError(LavError):
    """The file as a whole cannot be used. It has `columns` if it was read that far."""

    status = 400
    code = "unreadable_file"
    columns: Sequence[Column] = ()


class RowError(LavError):
    """One row cannot be used. The others still can.

    The file's own words go in the value `text`, which is left out where content is not stored.
    """

    status = 400
    code = "bad_row"


class Problem(Struct, frozen=True, omit_defaults=True):
    line: int
    message: Failure | str  # 0.1.0 stored text
    id: str = ""  # the file's own name for the row
    unit: Unit = "line"

    def __str__(self) -> str:
        place = place_of(self.line, self.unit, self.id)
        return _("%(message)s: %(detail)s") % {"message": place, "detail": self.message}

    def redacted(self) -> "Problem":
        message = self.message
        if isinstance(message, Failure):
            values = {key: "…" if key == "text" else v for key, v in message.values.items()}
            message = replace(message.redacted(), values=values)
        return replace(self, message=message, id="")

    def as_json(self) -> dict[str, Any]:
        return {"line": self.line, "id": self.id or None, "message": str(self.message)}


def place_of(line: int, unit: str, name: str = "") -> str:
    place = (_("Row %s") if unit == "row" else _("Line %s")) % line
    return f"{place} ({name})" if name else place
