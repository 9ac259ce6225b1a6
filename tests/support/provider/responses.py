"""An answer in OpenAI Responses. A tool named `namespace.name` is called in that namespace."""

from tests.support.provider import chat
from tests.support.provider.scripts import logprob_entries, pieces

CUTS = {"length": "max_output_tokens", "filtered": "content_filter"}

error = chat.error


def error_event(message, kind):
    return "error", {"type": "error", "code": kind, "message": message, "param": None}


def body(answer, call):
    whole = answer.ending in ("stop", "tool_calls")
    return {
        "id": f"resp_{call.number}",
        "object": "response",
        "created_at": 1_700_000_000,
        "model": call.body.get("model", ""),
        "status": "completed" if whole else "incomplete",
        "error": None,
        "incomplete_details": None if whole else {"reason": CUTS.get(answer.ending, answer.ending)},
        "output": list(_items(answer, call)),
        "usage": {
            "input_tokens": answer.input_tokens,
            "input_tokens_details": {
                "cached_tokens": answer.cached_tokens,
                "cache_write_tokens": answer.cache_write_tokens,
            },
            "output_tokens": answer.output_tokens,
            "output_tokens_details": {"reasoning_tokens": 0},
            "total_tokens": answer.input_tokens + answer.output_tokens,
        },
    }


def events(answer, call):
    """Yields (event name, data)."""
    for number, (name, fields) in enumerate(_events(body(answer, call))):
        kind = f"response.{name}"
        yield kind, {"type": kind, "sequence_number": number, **fields}


def is_content(data):
    return data["type"].endswith(".delta")


def _items(answer, call):
    if answer.reasoning:
        yield {
            "type": "reasoning",
            "id": f"rs_{call.number}",
            "summary": [{"type": "summary_text", "text": answer.reasoning}],
            "encrypted_content": f"signature-{call.number}",
        }
    if answer.text:
        logprobs = logprob_entries(answer) if answer.logprobs and call.wants_logprobs else []
        part = {"type": "output_text", "text": answer.text, "annotations": [], "logprobs": logprobs}
        if answer.refusal:
            part = {"type": "refusal", "refusal": answer.text}
        message = {"type": "message", "id": f"msg_{call.number}", "role": "assistant"}
        yield message | {"status": "completed", "content": [part]}
    for index, (qualified, arguments) in enumerate(answer.calls):
        namespace, _, name = qualified.rpartition(".")
        yield {
            "type": "function_call",
            "id": f"fc_{call.number}_{index}",
            "call_id": f"call_{call.number}_{index}",
            "name": name,
            "arguments": arguments,
            "status": "completed",
        } | ({"namespace": namespace} if namespace else {})


def _events(whole):
    opening = whole | {"status": "in_progress", "incomplete_details": None}
    yield "created", {"response": opening | {"output": [], "usage": None}}
    yield "in_progress", {"response": opening | {"output": [], "usage": None}}
    for index, item in enumerate(whole["output"]):
        place = {"output_index": index, "item_id": item["id"]}
        emptied = {k: type(item[k])() for k in ("summary", "content", "arguments") if k in item}
        yield "output_item.added", {"output_index": index, "item": item | emptied}
        for name, fields in _item_events(item):
            yield name, place | fields
        yield "output_item.done", {"output_index": index, "item": item}
    yield whole["status"], {"response": whole}


def _item_events(item):
    if item["type"] == "function_call":
        for piece in pieces(item["arguments"]):
            yield "function_call_arguments.delta", {"delta": piece}
        yield "function_call_arguments.done", {"arguments": item["arguments"]}
        return
    if item["type"] == "message":
        (part,), part_name, text_name = item["content"], "content_part", "output_text"
        place = {"content_index": 0, "logprobs": []}
    else:
        (part,), part_name = item["summary"], "reasoning_summary_part"
        text_name, place = "reasoning_summary_text", {"summary_index": 0}
    field = "text"
    if part["type"] == "refusal":
        field = text_name = "refusal"
    yield f"{part_name}.added", place | {"part": part | {field: ""}}
    for piece in pieces(part[field]):
        yield f"{text_name}.delta", place | {"delta": piece}
    yield f"{text_name}.done", place | {field: part[field]}
    yield f"{part_name}.done", place | {"part": part}
