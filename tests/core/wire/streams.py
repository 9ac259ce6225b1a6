"""Streams and whole responses of the scripted provider, without a socket."""

import json

import pytest

from tests.support.provider import Call
from tests.support.provider.playing import FORMATS
from verifier.core.wire.protocol import Frame
from verifier.core.wire.protocols import PROTOCOLS

every_protocol = pytest.mark.parametrize("protocol", PROTOCOLS.values(), ids=PROTOCOLS)

REQUEST = {"model": "model", "logprobs": True, "stream_options": {"include_usage": True}}
CALL = Call(7, "POST", "", "", {}, REQUEST, b"")


def frame(data, event=""):
    return Frame(event or "", data if isinstance(data, str) else json.dumps(data))


def frames_of(protocol, answer):
    return [frame(data, name) for name, data in FORMATS[protocol.name].events(answer, CALL)]


def body_of(protocol, answer):
    return FORMATS[protocol.name].body(answer, CALL)


def assemble(protocol, frames):
    assembler = protocol.assembler()
    for each in frames:
        assembler.feed(each)
    return assembler


def payloads(stream):
    lines = (line[6:] for line in stream.split(b"\n") if line.startswith(b"data: "))
    return [line.decode() if line == b"[DONE]" else json.loads(line) for line in lines]


def chunk(delta=None, finish=None, **fields):
    choice = {"index": 0, "delta": delta or {}, "finish_reason": finish}
    return frame({"id": "c", "choices": [choice]} | fields)
