"""LAV's own questions as Chat Completions requests."""

from collections.abc import Set

from verifier.core.wire.protocol import Json
from verifier.core.wire.question import TOP_LOGPROBS, Feature, Part, Question


def question_body(question: Question, model: str, refused: Set[Feature]) -> Json:
    uses = question.features - refused
    messages: list[Json] = [{"role": "user", "content": _content(question.parts_without(refused))}]
    if question.system:
        messages.insert(0, {"role": "system", "content": question.system})
    # Servers that know only `max_tokens` ignore the newer name, and would then have no cap.
    cap = "max_tokens" if Feature.MAX_TOKENS in uses else "max_completion_tokens"
    body: Json = {"model": model, "messages": messages, cap: question.max_tokens}
    if Feature.EFFORT in uses:
        body["reasoning_effort"] = question.effort
    if Feature.TEMPERATURE in uses:
        body["temperature"] = question.temperature
    if Feature.LOGPROBS in uses:
        body |= {"logprobs": True, "top_logprobs": TOP_LOGPROBS}
    if Feature.SCHEMA in uses:
        schema = {"name": "answer", "strict": True, "schema": question.schema}
        body["response_format"] = {"type": "json_schema", "json_schema": schema}
    if Feature.PREFILL in uses:
        messages.append({"role": "assistant", "content": question.prefill})
        body |= {"continue_final_message": True, "add_generation_prompt": False}
    return body


def _content(parts: list[Part]) -> str | list[Json]:
    if not any(part.image for part in parts):  # text-only servers take nothing but a string
        return "\n\n".join(part.text for part in parts)
    return [
        {"type": "image_url", "image_url": {"url": part.image}}
        if part.image
        else {"type": "text", "text": part.text}
        for part in parts
    ]
