"""A simulated provider that answers with an agent's recorded steps, caches prompts and bills."""

import asyncio
import json
import random
import re
import time
from collections import Counter
from contextlib import asynccontextmanager

import msgspec
from aiohttp import web

from tests.benchmarks.prefix_cache import CHARACTERS_PER_TOKEN, PrefixCache, prompt_text
from tests.benchmarks.verifiers import ORDINARY, Task, verdict_answer
from tests.support.provider import Answer, Call, chat
from tests.support.provider.playing import frame

PRICES = {"uncached": 1.25, "cached": 0.1, "output": 5.0}  # a token
ANSWER_TOKENS = 940  # the median, with reasoning
VERDICT_TOKENS = 200  # and as many again for each candidate
LENGTH_SIGMA = 0.4
#: Of a median answer's time. The prompt is cached from then on.
FIRST_TOKEN = 0.12

_TASK = re.compile(r"task#(\d+)")
_ANSWER = re.compile(r"answer#(\d+)\.(\d+)")
_STEPS_A_REPLAY = 10_000


class BillingProvider:
    def __init__(self, replays, candidates, answer_seconds):
        self.url = ""
        self.bill = Counter()  # by kind of call
        self.calls = Counter()
        self.judged = set()  # steps
        self.busy = 0
        self._replays = {replay.number: replay for replay in replays}
        self._candidates = candidates
        self._seconds = answer_seconds
        self._cache = PrefixCache()
        self._served = Counter()

    @asynccontextmanager
    async def serving(self):
        app = web.Application(client_max_size=64 * 2**20)
        app.router.add_post("/{path:.*}", self._answer)
        runner = web.AppRunner(app, access_log=None, handler_cancellation=True)
        await runner.setup()
        try:
            await web.TCPSite(runner, "127.0.0.1", 0).start()
            self.url = f"http://127.0.0.1:{runner.addresses[0][1]}"
            yield self
        finally:
            await runner.cleanup()

    async def _answer(self, request):
        """A call that is cancelled pays for its prompt, and for what it had written by then."""
        started, raw = time.monotonic(), await request.read()
        call = Call(0, "POST", "/v1/chat/completions", "", {}, msgspec.json.decode(raw), raw)
        prompt = prompt_text(call.body)
        kind = "verdicts" if "score_A" in prompt else "answers"
        answer = self._verdict(prompt) if kind == "verdicts" else self._step(prompt, call.body)
        blocks, answer.input_tokens, uncached = self._cache.look_up(prompt)
        answer.cached_tokens = answer.input_tokens - uncached
        self.calls[kind] += 1
        self.bill[kind] += PRICES["uncached"] * uncached + PRICES["cached"] * answer.cached_tokens
        first_token = started + FIRST_TOKEN * self._seconds
        self.busy += 1
        try:
            await _until(first_token)
            self._cache.store(blocks)
            return await self._write(request, call, answer, first_token)
        finally:
            self.busy -= 1
            written = max(0, time.monotonic() - first_token) / self._token_seconds
            self.bill[kind] += PRICES["output"] * min(written, answer.output_tokens)

    @property
    def _token_seconds(self):
        return (1 - FIRST_TOKEN) * self._seconds / ANSWER_TOKENS

    async def _write(self, request, call, answer, first_token):
        """Reasoning comes first, so a tool's name is known only as long as its arguments take."""
        end = first_token + answer.output_tokens * self._token_seconds
        if not call.streamed:
            await _until(end)
            return web.json_response(chat.body(answer, call))
        frames = [frame(*event) for event in chat.events(answer, call)]
        named = next((n + 1 for n, data in enumerate(frames) if b'"tool_calls": [' in data), 2)
        arguments = sum(len(text) for _, text in answer.calls) / CHARACTERS_PER_TOKEN
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        await response.write(b"".join(frames[:2]))
        await _until(end - arguments * self._token_seconds)
        await response.write(b"".join(frames[2:named]))
        await _until(end)
        await response.write_eof(b"".join(frames[named:]))
        return response

    def _step(self, prompt, body):
        """The recorded step, with a `timeout` of its own so that no two candidates are equal."""
        number = int(_TASK.search(prompt)[1])
        done = sum(message["role"] == "assistant" for message in body["messages"])
        step, key = self._replays[number].steps[done], number * _STEPS_A_REPLAY + done
        index = self._served[key] % self._candidates
        self._served[key] += 1
        return Answer(
            f"answer#{key}.{index} {step.text}",
            reasoning="Thinking.",
            tool_calls=[
                (call.name, json.loads(call.arguments) | {"timeout": 60 + index})
                for call in step.calls
            ],
            output_tokens=_length(ANSWER_TOKENS, key, index),
        )

    def _verdict(self, prompt):
        marks = dict.fromkeys(_ANSWER.findall(prompt))
        key, shown = int(next(iter(marks))[0]), tuple(int(index) for _, index in marks)
        asked = (*shown, self._served[key, shown])
        self._served[key, shown] += 1
        self.judged.add(key)
        answer = verdict_answer(Task(ORDINARY, self._candidates, key).verdict(*asked)[0])
        answer.reasoning = "Thinking."
        answer.output_tokens = _length(VERDICT_TOKENS * (1 + len(shown)), key, asked)
        return answer


def _length(median, *seed):
    return round(median * random.Random(repr(seed)).lognormvariate(0, LENGTH_SIGMA))


async def _until(moment):
    await asyncio.sleep(max(0, moment - time.monotonic()))
