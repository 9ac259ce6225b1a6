"""An answer in Anthropic Messages."""

import json

from tests.support.provider.scripts import pieces

STOP_REASONS = {
    "stop": "end_turn",
    "tool_calls": "tool_use",
    "length": "max_tokens",
    "filtered": "refusal",
}


def error(message, kind):
    return {"type": "error", "error": {"type": kind, "message": message}}


def error_event(message, kind):
    return "error", error(message, kind)


def body(answer, call):
    content = []
    if answer.reasoning:
        signature = f"signature-{call.number}"
        content.append({"type": "thinking", "thinking": answer.reasoning, "signature": signature})
    if answer.text:
        content.append({"type": "text", "text": answer.text})
    for index, (name, arguments) in enumerate(answer.calls):
        tool = {"type": "tool_use", "id": f"toolu_{call.number}_{index}", "name": name}
        content.append(tool | {"input": json.loads(arguments)})
    return {
        "id": f"msg_{call.number}",
        "type": "message",
        "role": "assistant",
        "model": call.body.get("model", ""),
        "content": content,
        "stop_reason": "refusal"
        if answer.refusal
        else STOP_REASONS.get(answer.ending, answer.ending),
        "stop_sequence": None,
        "usage": {
            "input_tokens": answer.input_tokens - answer.cached_tokens - answer.cache_write_tokens,
            "cache_creation_input_tokens": answer.cache_write_tokens,
            "cache_read_input_tokens": answer.cached_tokens,
            "output_tokens": answer.output_tokens,
        },
    }


def events(answer, call):
    """Yields (event name, data)."""
    whole = body(answer, call)
    usage = whole["usage"] | {"output_tokens": 1}
    yield _event(
        "message_start", message=whole | {"content": [], "stop_reason": None, "usage": usage}
    )
    yield _event("ping")
    for index, block in enumerate(whole["content"]):
        empty, deltas = _streamed(block)
        yield _event("content_block_start", index=index, content_block=block | empty)
        for delta in deltas:
            yield _event("content_block_delta", index=index, delta=delta)
        yield _event("content_block_stop", index=index)
    delta = {"stop_reason": whole["stop_reason"], "stop_sequence": None}
    yield _event("message_delta", delta=delta, usage={"output_tokens": answer.output_tokens})
    yield _event("message_stop")


def is_content(data):
    return data["type"] == "content_block_delta"


def _event(kind, **fields):
    return kind, {"type": kind, **fields}


def _streamed(block):
    if block["type"] == "text":
        return {"text": ""}, [{"type": "text_delta", "text": p} for p in pieces(block["text"])]
    if block["type"] == "thinking":
        deltas = [{"type": "thinking_delta", "thinking": p} for p in pieces(block["thinking"])]
        deltas.append({"type": "signature_delta", "signature": block["signature"]})
        return {"thinking": "", "signature": ""}, deltas
    arguments = pieces(json.dumps(block["input"], ensure_ascii=False))
    return {"input": {}}, [{"type": "input_json_delta", "partial_json": p} for p in arguments]
