"""An uploaded file, and the table on its form that shows and changes how its columns are read."""

import hashlib
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any, TypeVar

from asgiref.sync import sync_to_async
from django.http import HttpRequest, HttpResponse
from django.shortcuts import render
from django.utils.translation import gettext as _

from verifier.core.errors import InvalidRequest
from verifier.storage.files.columns import Role
from verifier.storage.files.problems import TableError
from verifier.storage.files.reading import MAX_BYTES, Table

PROBLEMS_SHOWN = 3

T = TypeVar("T")


@dataclass(frozen=True)
class Upload:
    name: str
    data: bytes
    digest: str
    columns: dict[str, str]  # the roles that the user chose


async def read_upload(
    request: HttpRequest, read: Callable[[Upload], Table[T]]
) -> tuple[str, Table[T]]:
    """The file's name and rows."""

    def name_and_rows() -> tuple[str, Table[T]]:
        upload = _upload_in(request)
        return upload.name, read(upload)

    # Unlike `asyncio.to_thread`, this keeps the request's language for the messages.
    return await sync_to_async(name_and_rows, thread_sensitive=False)()


async def show_columns(
    request: HttpRequest, read: Callable[[Upload], Table[Any]], roles: Sequence[Role]
) -> HttpResponse:
    """Answers templates/files/upload.html. Nothing is stored or paid for."""

    def understanding() -> dict[str, object]:
        if "file" not in request.FILES:
            return {}
        upload = _upload_in(request)
        context = {"upload": upload, "roles": roles}
        try:
            table = read(upload)
        except TableError as error:
            return context | {"columns": error.columns, "error": error}
        problems = table.problems[:PROBLEMS_SHOWN]
        return context | {"columns": table.columns, "table": table, "problems": problems}

    context = await sync_to_async(understanding, thread_sensitive=False)()
    return render(request, "files/columns.html", context)


def _upload_in(request: HttpRequest) -> Upload:
    if not (files := request.FILES.getlist("file")):
        raise InvalidRequest({"file": _("Choose a file first.")})
    data, form = files[0].read(MAX_BYTES + 1), request.POST
    digest = hashlib.sha256(data).hexdigest()
    # The form may still hold the table of the file that was chosen before.
    is_current = form.get("columns-of") == digest
    chosen = zip(form.getlist("column"), form.getlist("role"), strict=False) if is_current else ()
    return Upload(files[0].name or "", data, digest, {name: role for name, role in chosen if role})
