"""Seeded properties of translated answers, as the real SDKs assemble them."""

import json
import random
from itertools import permutations

import pytest

from tests.core.wire.streams import assemble, body_of, chunk, frame, frames_of
from tests.core.wire.test_assembly_properties import cut, damaged, random_answer, text
from tests.gateway.sdks import SDKS
from tests.support.provider import Answer, Raw
from verifier.core.errors import UpstreamError
from verifier.core.translation.adapters import ADAPTERS
from verifier.core.translation.streams import AnswerTranslation, FrameSplitter, as_whole
from verifier.core.wire.protocols import CHAT, MESSAGES, PROTOCOLS, RESPONSES

every_direction = pytest.mark.parametrize(
    ("sdk", "served"),
    [(sdk, PROTOCOLS[other.name]) for sdk, other in permutations(SDKS, 2)],
    ids=lambda each: each.name,
)


def translation(client, served):
    writer = ADAPTERS[client.name].writer({}, "model", "origin", True)
    return AnswerTranslation(ADAPTERS[served.name].reader(writer))


def translated(client, served, chunks):
    answer = translation(client, served)
    for each in chunks:
        answer.feed(each)
    answer.finish()
    return answer.writer.take()


def encoded(frames):
    return b"".join(each.encode() for each in frames)


def essence(protocol, body):
    reply = protocol.read(body)
    calls = [(call.name, json.loads(call.arguments)) for call in reply.tool_calls]
    return reply.text, reply.reasoning, calls, reply.finish, reply.usage


def by_sdk(sdk, client):
    whole, _ = sdk.stream(client, sdk.body())
    return essence(PROTOCOLS[sdk.name], whole.model_dump(exclude_none=True, warnings=False))


@every_direction
def test_the_sdk_assembles_the_same_answer_however_the_bytes_are_cut(provider, sdk, served):
    with sdk.client(provider.url.removesuffix("/v1")) as client:
        for seed in range(40):
            rng = random.Random(seed)
            answer = random_answer(rng)
            stream = encoded(frames_of(served, answer))
            stream = stream.replace(b"\n", b"\r\n") if seed % 2 else stream
            provider.candidates = [answer]
            native = by_sdk(sdk, client)
            provider.candidates = [Raw([translated(sdk, served, cut(rng, stream, 200))])]
            assert by_sdk(sdk, client) == native, seed


@every_direction
def test_an_unstreamed_answer_is_the_same_too(sdk, served):
    client = PROTOCOLS[sdk.name]
    for seed in range(150):
        answer = random_answer(random.Random(seed))
        whole = translation(client, served)
        whole.feed_whole(body_of(served, answer))
        whole.finish()
        body = json.loads(as_whole(client, whole.writer.take()))
        assert essence(client, body) == essence(client, body_of(client, answer)), seed
        ids = [call.id for call in served.read(body_of(served, answer)).tool_calls]
        assert [call.id for call in client.read(body).tool_calls] == ids, seed


@every_direction
def test_a_damaged_or_cut_stream_gives_an_answer_or_the_providers_failure(sdk, served):
    for seed in range(500):
        rng = random.Random(seed)
        frames = [f for f in frames_of(served, random_answer(rng)) if f.data != "[DONE]"]
        with pytest.raises(UpstreamError):
            translated(sdk, served, [encoded(frames[: rng.randrange(len(frames) - 1)])])
        place = rng.randrange(len(frames))
        frames[place] = frame(json.dumps(damaged(rng, json.loads(frames[place].data))))
        try:
            events = translated(sdk, served, [encoded(frames)])
            body = as_whole(PROTOCOLS[sdk.name], events)
        except UpstreamError:
            continue
        assert json.loads(body)["id"], seed


@pytest.mark.parametrize("client", [MESSAGES, RESPONSES], ids=lambda each: each.name)
def test_interleaved_calls_and_text_come_out_one_block_at_a_time(client):
    for seed in range(150):
        rng = random.Random(seed)
        wanted = [{"x": text(rng)} for _ in range(3)]
        frames = [
            chunk({"tool_calls": [{"index": i, "id": f"id{i}", "function": {"name": "f"}}]})
            for i in range(3)
        ]
        waiting = {index: cut(rng, json.dumps(each)) for index, each in enumerate(wanted)}
        while waiting := {index: rest for index, rest in waiting.items() if rest}:
            index = rng.choice(list(waiting))
            fragment = {"index": index, "function": {"arguments": waiting[index].pop(0)}}
            frames.append(chunk({"tool_calls": [fragment], "content": rng.choice(["", "."])}))
        events = translated(client, CHAT, [encoded([*frames, chunk(finish="tool_calls")])])
        payloads = [json.loads(each.data) for each in FrameSplitter().feed(events)]
        places = [p[key] for p in payloads for key in ("index", "output_index") if key in p]
        assert places == sorted(places), seed
        calls = assemble(client, FrameSplitter().feed(events)).reply().tool_calls
        assert [json.loads(call.arguments) for call in calls] == wanted, seed


@every_direction
def test_text_and_arguments_leave_as_they_arrive(sdk, served):
    answer = translation(sdk, served)
    for each in frames_of(
        served, Answer("alpha beta", "gamma", [("f", {"delta": "epsilon zeta"})])
    ):
        answer.feed(each.encode())
        events = answer.writer.take()
        for word in ("alpha", "beta", "gamma", "epsilon", "zeta"):
            assert (
                word.encode() in events
                or word not in each.data
                or ".done" in each.event
                or answer.ended
            )


@every_direction
def test_a_refusal_stays_one(sdk, served):
    events = translated(sdk, served, [encoded(frames_of(served, Answer("No.", refusal=True)))])
    reply = assemble(PROTOCOLS[sdk.name], FrameSplitter().feed(events)).reply()
    assert (reply.text, reply.declined) == ("No.", True)
