"""Prompts that are too long for the verifier, whether its provider says so or not."""

import pytest
from msgspec.structs import replace

from tests.support.provider import Refusal, judge_by_quality
from verifier.core.pipeline.selection import select
from verifier.core.pipeline.sources import Given
from verifier.core.wire.conversation import Conversation, Turn
from verifier.core.wire.reply import Reply
from verifier.services.jobs import make_job

LONG_CHAT = Conversation(
    tuple(Turn(("user", "assistant")[n % 2], f"Step {n}. " * 100) for n in range(61))
)
STATED = Refusal(400, "This model's maximum context length is 4096 tokens.")
UNSTATED = Refusal(400, "The prompt is too long.")
OVER_THE_RATE = Refusal(413, "Request too large on tokens per minute (TPM): Limit 800.")


def tokens(call):
    return len(call.prompt) // 4


def refusing(refusal, limit=4096):
    return lambda call: refusal if tokens(call) > limit else judge_by_quality(call)


def counting(count):
    def verifier(call):
        answer = judge_by_quality(call)
        answer.input_tokens = count(call)
        return answer

    return verifier


def like_ollama(call):
    return tokens(call) if tokens(call) <= 4096 else 2050


async def judged(runtime, conversation=LONG_CHAT, words=0, **overrides):
    given = [Given(Reply(f"{'word ' * words}quality={quality}")) for quality in (3, 18, 9)]
    job = make_job(runtime, conversation, origin="api", candidates=given, overrides=overrides)
    return await select(runtime.engine, job)


def wasted(record):
    return record.verifier_calls - sum(v.state != "failed" and v.calls > 0 for v in record.verdicts)


@pytest.mark.parametrize("verifier", [refusing(STATED), refusing(UNSTATED), counting(like_ollama)])
async def test_the_conversation_is_shortened_and_the_limit_remembered(runtime, provider, verifier):
    provider.verifier = verifier
    first, second = await judged(runtime), await judged(runtime)
    assert [(record.winner, record.error) for record in (first, second)] == [(1, "")] * 2
    assert wasted(first) > wasted(second) == 0
    assert 500 < second.cut.kept_tokens < 4096


@pytest.mark.parametrize(
    ("verifier", "most_calls", "cause"),
    [
        (refusing(STATED), 3, "4096"),
        (refusing(UNSTATED), 6, "prompt is too long"),
        (counting(like_ollama), 3, "OLLAMA_CONTEXT_LENGTH"),
    ],
)
async def test_candidates_that_cannot_fit_are_noticed_at_once(
    runtime, provider, verifier, most_calls, cause
):
    provider.verifier = verifier
    first, second = await judged(runtime, words=8000), await judged(runtime, words=8000)
    assert (first.reason, second.reason) == ("no_verdict", "no_verdict")
    assert first.verifier_calls <= most_calls
    assert cause in first.error
    assert (second.verifier_calls, second.verifier_usage.total) == (0, 0)
    assert "too long for the verifier" in second.error
    assert (await judged(runtime)).winner == 1


async def test_a_prompt_that_is_cut_by_less_than_half_is_known_by_the_count(runtime, provider):
    provider.verifier = counting(lambda call: min(tokens(call), 2000))
    await judged(runtime)
    record = await judged(runtime, Conversation.of("Which?"), words=1000)
    assert record.reason == "no_verdict"


@pytest.mark.parametrize(
    ("text", "count"),
    [
        ("Step one. " * 4000, lambda call: 0),
        ("Step one. " * 4000, lambda call: 1),
        ("Почему небо голубое? " * 1000, lambda call: len(call.prompt) // 5),
        ("天空为什么是蓝色的" * 1000, lambda call: 5000),
        ("x" + " " * 40_000 + "-" * 20_000, lambda call: 1500),
    ],
    ids=["no count", "a placeholder", "Russian", "Chinese", "padding"],
)
async def test_a_thrifty_count_is_no_cut(runtime, provider, text, count):
    provider.verifier = counting(count)
    record = await judged(runtime, Conversation.of(text))
    assert (record.winner, wasted(record), record.cut) == (1, 0, None)


async def test_a_refused_image_is_dropped_and_marks_no_limit(runtime, provider):
    too_large = Refusal(413, "Too much.")
    provider.verifier = lambda call: too_large if b"base64" in call.raw else judge_by_quality(call)
    turn = replace(LONG_CHAT.turns[0], images=("data:image/png;base64,AA",) * 3)
    assert (await judged(runtime, Conversation((turn,)))).winner == 1
    assert (await judged(runtime)).cut is None


async def test_a_group_that_is_too_long_falls_back_to_pairs(runtime, provider):
    provider.verifier = refusing(STATED)
    record = await judged(runtime, Conversation.of("Which?"), words=1200, schedule="group")
    group, *pairs = record.verdicts
    assert (group.state, group.calls, record.winner) == ("failed", 1, 1)
    assert all(pair.is_pair and pair.state != "failed" for pair in pairs)


def test_a_rate_limit_that_no_verdict_fits_pauses_the_verifier(lav, provider):
    provider.verifier = OVER_THE_RATE
    runs = [lav.run(lav.chat(prompt="Why? " * 2000)) for _ in range(4)]
    assert [run["reason"] for run in runs] == ["no_verdict"] * 3 + ["verifier_paused"]
