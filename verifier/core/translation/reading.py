"""What the readers of clients' requests share."""

from typing import Any

from verifier.core.errors import InvalidRequest
from verifier.core.translation.form import File, Reasoning, Request, untranslatable
from verifier.core.wire.protocol import Json
from verifier.core.wire.signatures import is_seal

# Retention, routing and billing, which a provider may know in any of its protocols.
_OPTIONAL = (
    "store",
    "prompt_cache_retention",
    "prompt_cache_key",
    "inference_geo",
    "no-log",
    "provider",
    "safety_identifier",
    "user",
)
_PER_CALL = ("model", "stream", "stream_options")


def read_shared_fields(request: Request, body: Json, own: tuple[str, ...]) -> None:
    """Any field that is neither shared nor among the reader's `own` is dropped."""
    for name, value in body.items():
        if value is None or name in own or name in _PER_CALL:
            continue
        if name in ("temperature", "top_p"):
            request.sampling[name] = value
        elif name in _OPTIONAL:
            request.optional[name] = value
        else:
            request.dropped.add(name)


def drop_others(request: Request, body: Json, field: str, read: tuple[str, ...]) -> None:
    request.dropped |= {f"{field}.{name}" for name in body.get(field) or () if name not in read}


def refuse_any(body: Json, *fields: str) -> None:
    for field in fields:
        if body.get(field):
            raise untranslatable(field)


def token_cap(body: Json, *fields: str) -> int | None:
    for field in fields:
        if (cap := body.get(field)) is not None:
            if type(cap) is not int:
                raise InvalidRequest({field: "Must be a whole number."})
            return cap
    return None


def reasoning(request: Request, text: str, signature: Any, field: str) -> Reasoning:
    if signature and not is_seal(signature):
        request.dropped.add(field)
    return Reasoning(text, signature if is_seal(signature) else "")


def openai_file(file: Json, field: str) -> File:
    """A file that was uploaded to a provider has only an id, which no other provider knows."""
    data = file.get("file_data") or ""
    if data and not data.startswith("data:"):
        data = f"data:application/pdf;base64,{data}"
    if not (url := data or file.get("file_url")):
        raise untranslatable(field)
    return File(url, file.get("filename") or "document.pdf", field)


def schema_options(shape: Any) -> Json:
    given = shape if isinstance(shape, dict) else {}
    return {name: given[name] for name in ("name", "description", "strict") if given.get(name)}
