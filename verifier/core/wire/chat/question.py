"""LAV's own questions as Chat Completions requests."""

from collections.abc import Set

from verifier.core.wire.caching import mark_shared
from verifier.core.wire.protocol import Json
from verifier.core.wire.question import Feature, Part, Question, top_logprobs


def question_body(question: Question, model: str, refused: Set[Feature]) -> Json:
    uses = question.features - refused
    parts = question.parts_without(refused)
    blocks = list(map(_block, parts))
    # Text-only servers take nothing but a string.
    plain = uses.isdisjoint({Feature.IMAGES, Feature.CACHE_MARKS})
    content = "\n\n".join(part.text for part in parts) if plain else blocks
    messages: list[Json] = [{"role": "user", "content": content}]
    if question.system:
        messages.insert(0, {"role": "system", "content": question.system})
    # Servers that know only `max_tokens` ignore the newer name, and would then have no cap.
    cap = "max_tokens" if Feature.MAX_TOKENS in uses else "max_completion_tokens"
    body: Json = {"model": model, "messages": messages, cap: question.max_tokens}
    if Feature.CACHE_MARKS in uses:
        body |= mark_shared(blocks, parts, anthropic="claude" in model.lower())
    if Feature.EFFORT in uses:
        body["reasoning_effort"] = question.effort
    if Feature.TEMPERATURE in uses:
        body["temperature"] = question.temperature
    if Feature.LOGPROBS in uses:
        body |= {"logprobs": True, "top_logprobs": top_logprobs(uses)}
    if Feature.SCHEMA in uses:
        schema = {"name": "answer", "strict": True, "schema": question.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    if Feature.PREFILL in uses:
        messages.append({"role": "assistant", "content": question.prefill})
        body |= {"continue_final_message": True, "add_generation_prompt": False}
    return body


def _block(part: Part) -> Json:
    if part.image:
        return {"type": "image_url", "image_url": {"url": part.image}}
    return {"type": "text", "text": part.text}
