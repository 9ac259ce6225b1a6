"""What the scripted provider can do with one call."""

import json
import re
import threading
from dataclasses import dataclass, field


@dataclass
class Answer:
    """`tool_calls` holds (name, arguments) pairs, the arguments as a dict or as JSON text.

    `finish` is stop, tool_calls, length or filtered; anything else is sent as it is.
    `logprobs` holds (token, {alternative: logprob}) pairs, sent only where they were asked for.
    `refusal` marks the text as the model's refusal, in the protocol's own way.
    `hold` stops a stream after its first text, and delays a whole response, until it is set.
    `split_bytes` writes each frame in two pieces, cut inside a character where it has a wide one.
    """

    text: str = ""
    reasoning: str = ""
    tool_calls: list = field(default_factory=list)
    finish: str | None = None
    delay: float = 0
    chunk_delay: float = 0
    logprobs: list | None = None
    hold: threading.Event | None = None
    split_bytes: bool = False
    input_tokens: int = 100
    output_tokens: int = 20
    cached_tokens: int = 0
    cache_write_tokens: int = 0
    refusal: bool = False

    @property
    def calls(self):
        return [
            (name, arguments if isinstance(arguments, str) else _json(arguments))
            for name, arguments in self.tool_calls
        ]

    @property
    def ending(self):
        return self.finish or ("tool_calls" if self.tool_calls else "stop")


@dataclass
class BreakOff(Answer):
    """Stops after its first text: the connection drops, or with `cleanly` the body just ends."""

    text: str = "This answer never"
    cleanly: bool = False


@dataclass
class ErrorFrame(Answer):
    """An error after HTTP 200, following the first text if there is any."""

    message: str = "The model is overloaded."
    kind: str = "overloaded_error"


@dataclass
class Refusal:
    """An HTTP error. `body` is JSON, bytes, or a message to wrap as the protocol does."""

    status: int = 500
    body: dict | list | bytes | str = "The scripted provider refuses."
    headers: dict = field(default_factory=dict)
    delay: float = 0


@dataclass
class Hang:
    """Sends nothing, not even a status, until the caller gives up."""

    delay: float = 0


@dataclass
class Raw:
    """Exactly these bytes, each piece written on its own."""

    chunks: list[bytes]
    content_type: str = "text/event-stream"
    delay: float = 0


def _json(value):
    return json.dumps(value, ensure_ascii=False)


def pieces(text):
    """Words with the white space before them, as a model would stream them."""
    return re.findall(r"\s*\S+|\s+", text)


def logprob_entries(answer):
    def entry(token, logprob):
        return {"token": token, "logprob": logprob, "bytes": list(token.encode())}

    return [
        entry(token, top.get(token, 0.0)) | {"top_logprobs": [entry(*each) for each in top.items()]}
        for token, top in answer.logprobs
    ]
