"""LAV's own questions as Anthropic Messages requests. The protocol has no logprobs."""

import re
from collections.abc import Set

from verifier.core.wire.bodies import tail
from verifier.core.wire.caching import mark_shared
from verifier.core.wire.protocol import Json
from verifier.core.wire.question import Feature, Part, Question


def question_body(question: Question, model: str, refused: Set[Feature]) -> Json:
    uses = question.features - refused
    parts = [part for part in question.parts_without(refused) if part.image or part.text.strip()]
    blocks = [_block(part) for part in parts]
    if Feature.CACHE_MARKS in uses:
        mark_shared(blocks, parts, anthropic=True)
    messages: list[Json] = [{"role": "user", "content": blocks}]
    body: Json = {"model": model, "messages": messages, "max_tokens": question.max_tokens}
    if question.system:
        body["system"] = question.system
    if Feature.EFFORT in uses and question.effort == "none":
        body["thinking"] = {"type": "disabled"}
    elif Feature.EFFORT in uses:
        body["output_config"] = {"effort": question.effort}
    if Feature.TEMPERATURE in uses:
        body["temperature"] = question.temperature
    if Feature.SCHEMA in uses:
        shape = {"type": "json_schema", "schema": question.schema}
        body.setdefault("output_config", {})["format"] = shape
    if Feature.PREFILL in uses:  # Anthropic refuses one that ends in white space
        messages.append({"role": "assistant", "content": question.prefill.rstrip()})
    return body


def _block(part: Part) -> Json:
    if not part.image:
        return {"type": "text", "text": part.text}
    return {"type": "image", "source": media_source(part.image)}


def media_source(url: str) -> Json:
    if not (media_type := re.match(r"data:([^;,]*)", url)):
        return {"type": "url", "url": url}
    return {"type": "base64", "media_type": media_type[1], "data": tail(url, url.find(",") + 1)}
