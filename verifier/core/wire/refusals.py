"""What a provider's error says. No two providers shape or word theirs alike."""

import re
from collections.abc import Iterable, Set
from typing import Any

import nh3

from verifier.core.errors import LavError, UpstreamRefusal
from verifier.core.wire.codec import decode, encode
from verifier.core.wire.question import Feature

MESSAGE_LENGTH = 500

_STATUS_BY_KIND = {
    "authentication|invalid_api_key|unauthenticated": 401,
    "billing|insufficient_balance": 402,
    "permission": 403,
    "not_found": 404,
    "too_large": 413,
    "rate_limit|quota|resource_exhausted": 429,
    "invalid|context|bad_?request": 400,
    "timeout|deadline": 504,
    "overloaded_error": 529,
    "overloaded|unavailable": 503,
    "server_error|api_error|internal": 500,
}
# The first match wins: an error about one feature often mentions a later one too.
_COMPLAINTS = {
    Feature.STREAM_USAGE: r"stream_?options|include_usage",
    Feature.STREAM: r"\bstream",
    Feature.MAX_TOKENS: (
        r"max_tokens\W+(is |parameter is )?(not supported|unsupported|deprecated|extra input)"
        r"|(unsupported|unknown|unrecognized)[\w ]*\W+max_tokens|use\W+max_completion_tokens"
    ),
    Feature.MANY_LOGPROBS: r"log_?probs.{0,80}(\b(5|10|20)\b|maximum|too (large|high)|range)",
    Feature.LOGPROBS: r"log_?probs|log probabilit",
    Feature.TEMPERATURE: r"temperature|top_p",
    Feature.LATE_SYSTEM: r"system\W+(message|role|prompt)|role\W+system|roles must alternate",
    Feature.PARALLEL_CALLS: r"parallel.tool.calls",
    Feature.STRICT: r"\bstrict|invalid schema",
    Feature.CALLS_WITHOUT_REASONING: (
        r"reasoning_content.{0,60}(passed back|missing)|missing\W+reasoning_content"
    ),
    Feature.REPLAYED_REASONING: r"reasoning_content|encrypted.content|messages\W.{0,99}reasoning\b",
    Feature.REASONING_SUMMARY: r"summar(y|ies)|\breasoning\W+(is|with|extra)|\Wreasoning\W*$",
    Feature.CACHE_MARKS: r"cache_control|prompt_cache_(breakpoint|options)|prompt caching"
    r"|content\W+must be a string",
    Feature.PREFILL: (
        r"prefill|continue_final_message|add_generation_prompt|(last|final) (message|role)"
        r"|end with a user"
    ),
    Feature.SCHEMA: (
        r"response_?format|schema|structured.output|(text|output_config)\.format|output format"
        r"|json mode|grammar"
    ),
    Feature.IMAGES: r"image|vision\b|multi-?modal|mmproj|content\W+must be a string",
    Feature.EFFORT: r"effort|reasoning|thinking|\bthink\b|output_config|does not support 'none'"
    r"|'(none|low|medium|high)' is not supported",
}
_UNKNOWN_FIELD = (
    r"(unrecognized|unknown|unexpected) (request |keyword )?(argument|parameter|field|name|key)s?"
    r"( supplied)?\W+(\w+, )*{name}(?!\.?\w)|\b{name}\W+extra inputs|property .{name}. is unsupp"
)
_IN_MODEL_NAME = re.compile(r"-(thinking|reasoning|vision|image)", re.IGNORECASE)
_OVERFLOW = re.compile(
    r"context[ _-](length|size|window|limit)|(prompt|input|request) (is )?too (long|large)"
    r"|too many (input )?tokens|maximum (prompt|input|model) length|max_model_len"
    r"|input (token count|length).{0,40}exceed|exceeded model token limit"
    r"|reduce the length of the (messages|prompt|input)|range of input length",
    re.IGNORECASE,
)
_STATED_LIMIT = re.compile(
    r"(?:maximum (?:context|prompt|input|model) length|context (?:length|size|window|limit)"
    r"|max_model_len|token limit|tokens allowed|\(TPM\): Limit)(?: is| of)?(?: only)?[ :=(]+"
    r"(\d[\d,]{2,10})\b(?! \+)|> (\d{3,8})(?: maximum|, decrease)"
    r"|input length should be \[1, ?(\d{3,8})",
    re.IGNORECASE,
)
_POLICY = re.compile(
    r"content.(management|policy|filter|exists risk)|usage polic|flagged|moderation"
    r"|(inappropriate|sensitive) content|敏感",
    re.IGNORECASE,
)


def error_message(body: bytes) -> str:
    """Any error body as one readable line."""
    try:
        message = _describe(decode(body))
    except (ValueError, RecursionError):
        message = body.decode(errors="replace")
        if message.lstrip().startswith("<"):  # a reverse proxy's error page
            message = nh3.clean(
                message, tags=set(), clean_content_tags={"title", "style", "script"}
            )
    line = " ".join(message.split()) or "The provider gave no reason."
    if len(line) <= MESSAGE_LENGTH:
        return line
    # Not inside a word: half of a key would escape being masked.
    return re.sub(r"[!-~]+$", "", line[:MESSAGE_LENGTH]) + "…"


def refused_feature(message: str, used: Set[Feature]) -> Feature | None:
    """Which of the features that a request used its error complains about."""
    if is_context_overflow(message):
        return None
    message = _IN_MODEL_NAME.sub("", message)
    for feature, complaint in _COMPLAINTS.items():
        if feature in used and re.search(complaint, message, re.IGNORECASE):
            return feature
    return None


def unknown_field(message: str, names: Iterable[str]) -> str | None:
    """The field that the provider does not know at all, as against one that it cannot obey."""
    for name in names:
        if re.search(_UNKNOWN_FIELD.format(name=re.escape(name)), message, re.IGNORECASE):
            return name
    return None


def is_context_overflow(message: str) -> bool:
    return _OVERFLOW.search(message) is not None


def is_too_long(error: LavError) -> bool:
    return isinstance(error, UpstreamRefusal) and (
        error.status == 413 or is_context_overflow(error_message(error.body))
    )


def is_rate_limit(error: LavError) -> bool:
    """Groq answers 413 to a request that alone exceeds its tokens a minute."""
    if isinstance(error, UpstreamRefusal) and error.status == 413:
        return bool(re.search(rb"per minute|rate.limit", error.body, re.IGNORECASE))
    return error.status == 429


def stated_limit(error: LavError) -> int | None:
    """The tokens that a prompt and its answer may have together, if a refusal names them."""
    said = error_message(error.body) if isinstance(error, UpstreamRefusal) else ""
    stated = _STATED_LIMIT.search(said)
    return int("".join(stated.groups("")).replace(",", "")) if stated else None


def is_against_policy(error: LavError) -> bool:
    return isinstance(error, UpstreamRefusal) and bool(_POLICY.search(error_message(error.body)))


def raise_for_error(payload: Any) -> None:
    """Raises the error that a frame, or the body of a 200, holds."""
    if isinstance(payload, list) and payload:
        payload = payload[0]
    if isinstance(payload, dict) and (
        payload.get("error") or "error" in (payload.get("type"), payload.get("object"))
    ):
        raise refusal(payload.get("error") or payload, payload)


def refusal(error: Any, payload: dict[str, Any] | None = None) -> UpstreamRefusal:
    """An error that came without an HTTP status, under the one that it would have had."""
    body = encode(payload if payload and payload.get("error") else {"error": error})
    return UpstreamRefusal(detail=error_message(body), status=_status(error), body=body)


def provider_error(error: LavError) -> dict[str, Any]:
    """The provider's own `type`, `code` and `param`, by which clients decide what to do next."""
    if not isinstance(error, UpstreamRefusal):
        return {}
    try:
        original = decode(error.body)["error"]
        return {key: original[key] for key in ("type", "code", "param") if original.get(key)}
    except (ValueError, LookupError, TypeError, AttributeError):
        return {}


def _status(error: Any) -> int:
    if not isinstance(error, dict):
        return 502
    labels = [str(error.get(key)) for key in ("code", "status", "status_code", "type")]
    for label in labels:
        if re.fullmatch(r"[45]\d\d", label):
            return int(label)
    kinds = " ".join(labels).lower()
    return next((status for kind, status in _STATUS_BY_KIND.items() if re.search(kind, kinds)), 502)


def _describe(value: Any) -> str:
    if isinstance(value, list):
        return "; ".join(map(_describe, value))
    if not isinstance(value, dict):
        return "" if value is None else str(value)
    said = next((value[k] for k in ("error", "message", "detail", "msg") if value.get(k)), None)
    if said is None:
        return encode(value).decode() if value else ""
    if isinstance(said, str) and said is value.get("error") and value.get("message"):
        said = f"{said}: {_describe(value['message'])}"
    message = _describe(said)
    place = value.get("param") or value.get("loc")
    if isinstance(place, list):
        place = ".".join(map(str, place))
    if isinstance(place, str) and place not in message:
        message = f"{place}: {message}"
    # OpenRouter says only that its provider failed, and attaches what that one said.
    metadata = value.get("metadata")
    if isinstance(metadata, dict) and isinstance(metadata.get("raw"), str):
        message = f"{message}: {error_message(metadata['raw'].encode())}"
    return message
