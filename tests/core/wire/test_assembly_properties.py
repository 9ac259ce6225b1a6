"""Seeded properties of stream assembly, in every protocol."""

import json
import random

import pytest

from tests.core.wire.streams import assemble, body_of, chunk, every_protocol, frame, frames_of
from tests.support.provider import Answer
from verifier.core.errors import UpstreamError
from verifier.core.wire.protocols import CHAT
from verifier.core.wire.tool_call_scanner import StreamSpotter, name_pattern

SEEDS = range(150)
WORDS = [
    "a",
    "the ",
    " ",
    "\n",
    "\r\n",
    "}",
    '"',
    "\\",
    "é",
    "你好",
    "🙂",
    "data: ",
    "[DONE]",
    "\u2028",
]


def text(rng):
    return "".join(rng.choices(WORDS, k=rng.randint(0, 12)))


def random_answer(rng):
    calls = [
        (rng.choice(["read", "mcp__lav__lav_session"]), {"a": text(rng), "b": {"c": {"d": 1}}})
        for _ in range(rng.randint(0, 3))
    ]
    finish = rng.choice([None, None, "length", "filtered"])
    return Answer(text(rng), text(rng), calls, finish, cached_tokens=rng.randint(0, 100))


def cut(rng, whole, most=6):
    places = sorted(rng.choices(range(len(whole) + 1), k=rng.randint(0, most)))
    return [whole[a:b] for a, b in zip([0, *places], [*places, len(whole)], strict=True)]


@every_protocol
def test_a_stream_assembles_into_the_unstreamed_response(protocol):
    for seed in SEEDS:
        answer = random_answer(random.Random(seed))
        assembler = assemble(protocol, frames_of(protocol, answer))
        assert assembler.ended
        assert assembler.body() == body_of(protocol, answer), seed
        reply = assembler.reply()
        assert reply == protocol.read(body_of(protocol, answer)), seed
        assert (reply.text, reply.reasoning) == (answer.text, answer.reasoning), seed
        assert (reply.finish, reply.usage.cached) == (answer.ending, answer.cached_tokens), seed
        assert [(c.name, json.loads(c.arguments)) for c in reply.tool_calls] == answer.tool_calls


@every_protocol
def test_deltas_add_up_to_the_answer(protocol):
    for seed in SEEDS:
        answer = random_answer(random.Random(seed))
        deltas = list(filter(None, map(protocol.assembler().feed, frames_of(protocol, answer))))
        assert "".join(delta.text for delta in deltas) == answer.text, seed
        assert "".join(delta.reasoning for delta in deltas) == answer.reasoning, seed
        assert all(name in "".join(d.call for d in deltas) for name, _ in answer.tool_calls), seed


@every_protocol
def test_a_stream_cut_anywhere_before_its_finish_is_not_an_answer(protocol):
    for seed in SEEDS[:30]:
        frames = frames_of(protocol, random_answer(random.Random(seed)))
        # Only usage and [DONE] follow the finish reason in Chat Completions.
        for length in range(len(frames) - (2 if protocol is CHAT else 0)):
            with pytest.raises(UpstreamError):
                assemble(protocol, frames[:length]).reply()


def damaged(rng, value):
    if not value or not isinstance(value, dict | list) or rng.random() < 0.15:
        return rng.choice([None, 7, "x", [], {}, [1], {"x": 1}, True])
    key = rng.choice(list(value) if isinstance(value, dict) else range(len(value)))
    value[key] = damaged(rng, value[key])
    return value


@every_protocol
def test_a_damaged_stream_gives_a_sound_answer_or_the_providers_failure(protocol):
    for seed in range(2000):
        rng = random.Random(seed)
        frames = [f for f in frames_of(protocol, random_answer(rng)) if f.data != "[DONE]"]
        place = rng.randrange(len(frames))
        frames[place] = frame(json.dumps(damaged(rng, json.loads(frames[place].data))))
        assembler = protocol.assembler()
        try:
            deltas = list(filter(None, map(assembler.feed, frames)))
            reply, body = assembler.reply(), assembler.body()
        except UpstreamError:
            continue
        assert all(isinstance(piece, str) for delta in deltas for piece in delta), seed
        assert isinstance(reply.text, str) and isinstance(reply.reasoning, str), seed
        assert json.dumps(body)
        replayer = protocol.replayer({"store": False})
        assert replayer.keep_alive() + replayer.replay(frames)


def test_interleaved_chat_tool_calls_stay_apart():
    for seed in SEEDS:
        rng = random.Random(seed)
        wanted = [json.dumps({"x": text(rng)}) for _ in range(3)]
        frames = [
            chunk({"tool_calls": [{"index": i, "id": f"id{i}", "function": {"name": "f"}}]})
            for i in range(3)
        ]
        waiting = {index: cut(rng, arguments) for index, arguments in enumerate(wanted)}
        while waiting := {index: rest for index, rest in waiting.items() if rest}:
            index = rng.choice(list(waiting))
            fragment = {"index": index, "function": {"arguments": waiting[index].pop(0)}}
            frames.append(chunk({"tool_calls": [fragment]}))
        calls = assemble(CHAT, [*frames, chunk(finish="tool_calls")]).reply().tool_calls
        assert [call.arguments for call in calls] == wanted, seed


@every_protocol
def test_a_relayed_call_is_spotted_once_however_the_bytes_are_cut(protocol):
    for seed in SEEDS:
        rng = random.Random(seed)
        answer = random_answer(rng)
        stream = b"".join(each.encode() for each in frames_of(protocol, answer))
        if seed % 2:
            stream = stream.replace(b"\n", b"\r\n")
        spotter = StreamSpotter(protocol, name_pattern(["lav_session"]))
        spotted = [call for piece in cut(rng, stream, 200) for call in spotter.feed(piece)]
        whole = protocol.read(body_of(protocol, answer)).tool_calls
        assert [(c.id, json.loads(c.arguments)) for c in spotted if "lav" in c.name] == [
            (c.id, json.loads(c.arguments)) for c in whole if "lav" in c.name
        ], seed
