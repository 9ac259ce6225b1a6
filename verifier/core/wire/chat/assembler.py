"""Puts Chat Completions chunks together."""

from verifier.core.wire.answers import JsonAssembler, expects_shape
from verifier.core.wire.chat.calls import CallDrafts
from verifier.core.wire.chat.response import (
    name_and_arguments,
    read_call,
    read_response,
    reasoning_of,
    text_of,
    tool_calls,
)
from verifier.core.wire.codec import is_json
from verifier.core.wire.conversation import ToolCall
from verifier.core.wire.merging import joined, merge
from verifier.core.wire.protocol import Delta, Json
from verifier.core.wire.refusals import raise_for_error
from verifier.core.wire.reply import Reply


class ChatAssembler(JsonAssembler):
    def __init__(self) -> None:
        self._response: Json = {}
        self._choice: Json = {"index": 0, "finish_reason": None}
        self._logprobs: Json = {}
        self._message: Json = {"role": "assistant", "content": None}
        self._parts: list[Json] = []  # content that came as typed parts
        self._details: list[Json] = []
        self._calls = CallDrafts()
        self._closing: dict[int, Json] = {}  # by identity: calls that last grew by a brace
        self._taken: set[int] = set()

    def reply(self) -> Reply:
        return read_response(self._body(), tokens=False)

    def body(self) -> Json:
        body = self._body()
        if self._logprobs:
            body["choices"][0]["logprobs"] = self._logprobs
        return body

    @expects_shape
    def take_calls(self) -> list[ToolCall]:
        finished = self._choice["finish_reason"]
        taken = []
        for draft in self._calls.drafts if finished else self._closing.values():
            if id(draft) not in self._taken:
                call = read_call(joined(draft))
                if finished or is_json(call.arguments):
                    self._taken.add(id(draft))
                    taken.append(call)
        self._closing.clear()
        return taken

    @expects_shape
    def _body(self) -> Json:
        message = joined(self._message)
        if self._parts:
            text = [{"type": "text", "text": message["content"]}] if message["content"] else []
            message["content"] = joined(self._parts) + text
        if self._details:
            message["reasoning_details"] = joined(self._details)
        if self._calls.drafts:
            calls = joined(self._calls.drafts)
            message["tool_calls"] = [{"type": "function"} | call for call in calls]
        response = self._response | {"object": "chat.completion"}
        response.pop("obfuscation", None)  # pads a chunk; no part of the answer
        choice = self._choice | {"message": message, "finish_reason": self._finish_reason(message)}
        return response | {"choices": [choice]}

    def _finish_reason(self, message: Json) -> str | None:
        reason: str | None = self._choice["finish_reason"]
        calls = [read_call(call) for call in tool_calls(message)]
        if not reason and self.ended:  # some relays send [DONE], but never a reason
            if calls:
                return "tool_calls" if all(is_json(call.arguments) for call in calls) else None
            return "stop" if text_of(message) else None
        # Gemini says "stop" after a call only when it streams, and agents then end their turn.
        if reason == "stop" and calls and "gemini" in str(self._response.get("model")):
            return "tool_calls"
        return reason

    def _add(self, payload: Json) -> Delta | None:
        choices = payload.pop("choices", None)
        _update(self._response, payload)
        if not choices:
            return None
        choice = choices[0]
        raise_for_error(choice)
        delta = choice.pop("delta", None)
        if logprobs := choice.get("logprobs"):
            merge(self._logprobs, logprobs)
            del choice["logprobs"]
        _update(self._choice, choice)
        if not delta:
            return None
        text, reasoning, call = text_of(delta), reasoning_of(delta), ""
        for fragment in tool_calls(delta):
            name, arguments = name_and_arguments(fragment)
            call += f"\n{name} {arguments}" if name else arguments
        for fragment in delta.pop("tool_calls", None) or ():
            self._add_call(fragment)
        for detail in delta.pop("reasoning_details", None) or ():
            _continue(self._details, detail)
        if isinstance(delta.get("content"), list):
            for part in delta.pop("content"):
                _continue(self._parts, part)
        merge(self._message, delta)
        return Delta(text, reasoning, call) if text or reasoning or call else None

    def _add_call(self, fragment: Json) -> Json:
        closes = name_and_arguments(fragment)[1].rstrip().endswith("}")
        draft = self._calls.add(fragment)
        if closes:
            self._closing[id(draft)] = draft
        return draft


def _update(target: Json, fields: Json) -> None:
    for key, value in fields.items():
        if value or key not in target:
            target[key] = value


def _continue(entries: list[Json], fragment: Json) -> None:
    """Text continues the last entry of its kind. Encrypted entries arrive whole."""
    last = entries[-1] if entries else None
    if (
        last is not None
        and "data" not in fragment
        and all(last.get(key) == fragment.get(key) for key in ("type", "index"))
    ):
        merge(last, fragment)
    else:
        entries.append(fragment)
