"""LAV's own questions as Responses requests. The protocol has no prefill."""

from collections.abc import Set

from verifier.core.wire.caching import mark_shared
from verifier.core.wire.protocol import Json
from verifier.core.wire.question import Feature, Question, top_logprobs

LOWEST_CAP = 16  # OpenAI refuses a lower one


def question_body(question: Question, model: str, refused: Set[Feature]) -> Json:
    uses = question.features - refused
    parts = question.parts_without(refused)
    content = [
        {"type": "input_image", "image_url": part.image, "detail": "auto"}
        if part.image
        else {"type": "input_text", "text": part.text}
        for part in parts
    ]
    body: Json = {
        "model": model,
        "input": [{"type": "message", "role": "user", "content": content}],
        "max_output_tokens": max(question.max_tokens, LOWEST_CAP),
        "store": False,
    }
    if question.system:
        body["instructions"] = question.system
    if Feature.CACHE_MARKS in uses:
        body |= mark_shared(content, parts, anthropic="claude" in model.lower())
    if Feature.EFFORT in uses:
        body["reasoning"] = {"effort": question.effort}
    if Feature.TEMPERATURE in uses:
        body["temperature"] = question.temperature
    if Feature.LOGPROBS in uses:
        body |= {"include": ["message.output_text.logprobs"], "top_logprobs": top_logprobs(uses)}
    if Feature.SCHEMA in uses:
        shape = {"type": "json_schema", "name": "answer", "strict": True}
        body["text"] = {"format": shape | {"schema": question.schema}}
    return body
