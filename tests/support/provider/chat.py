"""An answer in Chat Completions, with DeepSeek's field for reasoning."""

from tests.support.provider.scripts import logprob_entries, pieces


def error(message, kind):
    return {"error": {"message": message, "type": kind, "param": None, "code": None}}


def error_event(message, kind):
    return None, error(message, kind)


def body(answer, call):
    message = {"role": "assistant", "content": answer.text or None}
    if answer.refusal:
        message |= {"content": None, "refusal": answer.text}
    if answer.reasoning:
        message["reasoning_content"] = answer.reasoning
    if answer.tool_calls:
        message["tool_calls"] = [
            {
                "id": f"call_{call.number}_{index}",
                "type": "function",
                "function": {"name": name, "arguments": arguments},
            }
            for index, (name, arguments) in enumerate(answer.calls)
        ]
    finish = "content_filter" if answer.ending == "filtered" else answer.ending
    choice = {"index": 0, "message": message, "finish_reason": finish}
    if answer.logprobs and call.wants_logprobs:
        choice["logprobs"] = {"content": logprob_entries(answer)}
    return {
        "id": f"chatcmpl-{call.number}",
        "object": "chat.completion",
        "created": 1_700_000_000,
        "model": call.body.get("model", ""),
        "choices": [choice],
        "usage": {
            "prompt_tokens": answer.input_tokens,
            "completion_tokens": answer.output_tokens,
            "total_tokens": answer.input_tokens + answer.output_tokens,
            "prompt_tokens_details": {
                "cached_tokens": answer.cached_tokens,
                "cache_write_tokens": answer.cache_write_tokens,
            },
        },
    }


def events(answer, call):
    """Yields (event name, data)."""
    whole = body(answer, call)
    (choice,), usage = whole.pop("choices"), whole.pop("usage")
    whole["object"] = "chat.completion.chunk"

    def chunk(delta, **fields):
        fields = {"index": 0, "delta": delta, "finish_reason": None} | fields
        return None, whole | {"choices": [fields]}

    yield chunk({"role": "assistant", "content": None})
    for piece in pieces(answer.reasoning):
        yield chunk({"reasoning_content": piece})
    if "logprobs" in choice:
        for entry in choice["logprobs"]["content"]:
            yield chunk({"content": entry["token"]}, logprobs={"content": [entry]})
    else:
        for piece in pieces(answer.text):
            yield chunk({"refusal" if answer.refusal else "content": piece})
    for index, tool in enumerate(choice["message"].get("tool_calls", ())):
        opening = tool | {"index": index, "function": tool["function"] | {"arguments": ""}}
        yield chunk({"tool_calls": [opening]})
        for piece in pieces(tool["function"]["arguments"]):
            yield chunk({"tool_calls": [{"index": index, "function": {"arguments": piece}}]})
    yield chunk({}, finish_reason=choice["finish_reason"])
    if (call.body.get("stream_options") or {}).get("include_usage"):
        yield None, whole | {"choices": [], "usage": usage}
    yield None, "[DONE]"


def is_content(data):
    return isinstance(data, dict) and any(
        choice["delta"] and "role" not in choice["delta"] for choice in data["choices"]
    )
