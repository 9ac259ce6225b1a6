"""A simulated provider, run as a process of its own: `python -m tests.benchmarks.provider PORT`.

`PUT /scenario` says how it behaves, and `GET /tallies` what it has seen since. The last `task#7`
in a prompt names its task. Candidates start with `answer#0`, `answer#1`, … for the verifier.
"""

import asyncio
import json
import re
import sys
import time
from collections import Counter
from dataclasses import dataclass

import msgspec
from aiohttp import web

from tests.benchmarks.agent import filler
from tests.benchmarks.prefix_cache import PrefixCache, prompt_text
from tests.benchmarks.verifiers import ORDINARY, Task, verdict_answer
from tests.support.provider import Answer, Call
from tests.support.provider.playing import FORMATS, frame

_TASK = re.compile(rb"task#(\d+)")
_ANSWER = re.compile(rb"answer#(\d+)")
_SLOT = re.compile(rb"score_([A-E])\b")
_ECHO_SCORES = {"perception": 4, "mental_state": 3, "strategy": 3, "content": 3, "tone": 1}


@dataclass
class Scenario:
    candidates: int = 3
    call_seconds: float = 0  # the median, for candidates and verdicts alike
    jitter: bool = False  # lognormal call times, as in the simulation
    answer_size: int = 120  # characters
    chunk_seconds: float = 0  # between the words of a stream
    prefix_cache: bool = False
    refuses: bool = False


class Provider:
    def __init__(self):
        self._begin(Scenario())

    def _begin(self, scenario):
        self.scenario = scenario
        self.words = filler(scenario.answer_size, "answer")
        self.tasks, self.served, self.tallies = {}, Counter(), Counter()
        self.last_candidate = {}  # by task, on the clock that all processes share
        self.cache = PrefixCache()

    async def set_scenario(self, request):
        self._begin(Scenario(**await request.json()))
        return web.json_response({})

    async def report(self, _request):
        return web.json_response({"tallies": self.tallies, "last_candidate": self.last_candidate})

    async def answer(self, request):
        raw = await request.read()
        if self.scenario.refuses:
            return web.json_response({"error": {"message": "Slow down."}}, status=429)
        path = "/v1" + request.path.rpartition("/v1")[2]
        call = Call(self.tallies.total(), "POST", path, "", {}, msgspec.json.decode(raw), raw)
        number = int(found[1]) if (found := _TASK.match(raw, raw.rfind(b"task#"))) else 0
        if number not in self.tasks:
            self.tasks[number] = Task(ORDINARY, self.scenario.candidates, number)
        if b"score_A" in raw:
            kind, (answer, duration) = "verdict", self._verdict(number, raw)
        elif b"mental_state" in raw:
            kind, answer, duration = "verdict", Answer(json.dumps(_ECHO_SCORES)), 1
        else:
            kind, (answer, duration) = "candidate", self._candidate(number)
        self.tallies[f"{kind} calls"] += 1
        await self._think(call, kind, duration if self.scenario.jitter else 1)
        if kind == "candidate":
            self.last_candidate[number] = time.time()
        if call.streamed:
            return await self._stream(request, FORMATS[call.protocol].events(answer, call))
        return web.json_response(FORMATS[call.protocol].body(answer, call))

    def _candidate(self, number):
        index = self.served[number] % self.scenario.candidates
        self.served[number] += 1
        return Answer(f"answer#{index} {self.words}"), self.tasks[number].arrivals[index]

    def _verdict(self, number, raw):
        slots = len(set(_SLOT.findall(raw)))
        shown = tuple(map(int, _ANSWER.findall(raw)[-slots:]))
        rewards, duration = self.tasks[number].verdict(*shown, self.served[number, shown])
        self.served[number, shown] += 1
        return verdict_answer(rewards), duration

    async def _think(self, call, kind, duration):
        """A prompt is cached once it has been read, so calls that start together all pay."""
        blocks = []
        if self.scenario.prefix_cache:
            blocks, tokens, uncached = self.cache.look_up(prompt_text(call.body))
            self.tallies.update({f"{kind} tokens": tokens, f"{kind} uncached": uncached})
        if self.scenario.call_seconds:
            await asyncio.sleep(self.scenario.call_seconds * duration)
        self.cache.store(blocks)

    async def _stream(self, request, events):
        frames = [frame(*event) for event in events]
        response = web.StreamResponse(headers={"content-type": "text/event-stream"})
        await response.prepare(request)
        if pause := self.scenario.chunk_seconds:
            for data in frames[:-1]:
                await response.write(data)
                await asyncio.sleep(pause)
            frames = frames[-1:]
        await response.write_eof(b"".join(frames))
        return response


def main(port):
    provider = Provider()
    app = web.Application(client_max_size=64 * 2**20)
    app.router.add_put("/scenario", provider.set_scenario)
    app.router.add_get("/tallies", provider.report)
    app.router.add_post("/{path:.*}", provider.answer)
    options = {"backlog": 4096, "access_log": None, "print": None, "handler_cancellation": True}
    web.run_app(app, host="127.0.0.1", port=port, shutdown_timeout=0.1, **options)


if __name__ == "__main__":
    main(int(sys.argv[1]))
