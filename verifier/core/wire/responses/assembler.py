"""Follows Responses events. The last one holds the whole answer."""

from verifier.core.wire.answers import JsonAssembler, expects_shape, unfinished
from verifier.core.wire.conversation import ToolCall
from verifier.core.wire.protocol import Delta, Json
from verifier.core.wire.refusals import raise_for_error
from verifier.core.wire.reply import Reply
from verifier.core.wire.responses.items import tool_call
from verifier.core.wire.responses.response import read_response

_DELTA_FIELDS = {
    "response.output_text.delta": "text",
    "response.refusal.delta": "text",
    "response.reasoning_text.delta": "reasoning",
    "response.reasoning_summary_text.delta": "reasoning",
    "response.function_call_arguments.delta": "call",
    "response.custom_tool_call_input.delta": "call",
}


class ResponsesAssembler(JsonAssembler):
    def __init__(self) -> None:
        self._response: Json | None = None
        self._items: list[Json] = []
        self._taken = 0

    @expects_shape
    def take_calls(self) -> list[ToolCall]:
        items, self._taken = self._items[self._taken :], len(self._items)
        return list(filter(None, map(tool_call, items)))

    def reply(self) -> Reply:
        return read_response(self.body(), tokens=False)

    def body(self) -> Json:
        if self._response is None:
            raise unfinished()
        # Some servers leave the output out of the last event.
        return self._response | {"output": self._response.get("output") or self._items}

    def _add(self, payload: Json) -> Delta | None:
        kind = payload.get("type", "")
        if field := _DELTA_FIELDS.get(kind):
            if not isinstance(payload["delta"], str):
                raise TypeError("A delta holds text.")
            return Delta(**{field: payload["delta"]})
        match kind:
            case "response.output_item.added":
                if call := tool_call(payload.get("item") or {}):
                    return Delta(call=f"\n{call.name} ")
            case "response.output_item.done":
                self._items.append(payload["item"])
            case "response.completed" | "response.incomplete" | "response.failed":
                raise_for_error(payload["response"])
                self._response = {"status": kind.removeprefix("response.")} | payload["response"]
                self.ended = kind != "response.failed"  # the reason follows in an error event
        return None
