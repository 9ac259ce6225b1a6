"""LAV's own questions as Responses requests. The protocol has no prefill."""

from collections.abc import Set

from verifier.core.wire.protocol import Json
from verifier.core.wire.question import TOP_LOGPROBS, Feature, Question

LOWEST_CAP = 16  # OpenAI refuses a lower one


def question_body(question: Question, model: str, refused: Set[Feature]) -> Json:
    uses = question.features - refused
    content = [
        {"type": "input_image", "image_url": part.image, "detail": "auto"}
        if part.image
        else {"type": "input_text", "text": part.text}
        for part in question.parts_without(refused)
    ]
    body: Json = {
        "model": model,
        "input": [{"type": "message", "role": "user", "content": content}],
        "max_output_tokens": max(question.max_tokens, LOWEST_CAP),
        "store": False,
    }
    if question.system:
        body["instructions"] = question.system
    if Feature.EFFORT in uses:
        body["reasoning"] = {"effort": question.effort}
    if Feature.TEMPERATURE in uses:
        body["temperature"] = question.temperature
    if Feature.LOGPROBS in uses:
        body |= {"include": ["message.output_text.logprobs"], "top_logprobs": TOP_LOGPROBS}
    if Feature.SCHEMA in uses:
        shape = {"type": "json_schema", "name": "answer", "strict": True}
        body["text"] = {"format": shape | {"schema": question.schema}}
    return body
