"""Model fields for text that clients and models wrote. PostgreSQL cannot store a NUL."""

from typing import TYPE_CHECKING, Any

import msgspec
from django.db import models

if TYPE_CHECKING:
    _TextField = models.TextField[Any, Any]
else:
    _TextField = models.TextField


class LabelField(_TextField):
    """Text to list and filter by. A NUL becomes U+FFFD, in queries too."""

    def get_prep_value(self, value: Any) -> Any:
        return None if value is None else str(value).replace("\0", "\ufffd")


class DocumentField(_TextField):
    """Any JSON value, kept exactly. It cannot be queried."""

    # django-stubs reads the value's type from these.
    _pyi_private_set_type: Any
    _pyi_private_get_type: Any

    def get_prep_value(self, value: Any) -> str:
        return msgspec.json.encode(value).decode()

    def from_db_value(self, value: str | bytes | None, *_: object) -> Any:
        return None if value is None else msgspec.json.decode(value)

    def to_python(self, value: Any) -> Any:
        return value
