"""Makes a judgment, as a run. The API, the page, files and MCP all come through here."""

import asyncio
from collections.abc import Iterable, Mapping
from functools import partial
from typing import Any

from django.utils.translation import gettext as _
from msgspec.structs import replace

from judge.checking import checked_judgment, judge_target
from judge.config import EchoSettings
from judge.interview import interview
from judge.judgment import KIND, Assessment, Entry, Judgment
from judge.prompts import assessment_question, rewrite_question
from judge.reading import UnreadableAssessment, read_assessment, read_rewrite
from judge.results import result_of
from verifier.core.errors import InvalidRequest, LavError, UpstreamError
from verifier.core.routes.route import Target
from verifier.core.runs import events
from verifier.core.runs.record import Origin, RunRecord
from verifier.core.runs.run import Listener, Run, new_record
from verifier.core.tournament import schedule
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.question import Question
from verifier.core.wire.reply import Reply
from verifier.services.runtime import Runtime


async def echo_judge(
    runtime: Runtime, body: Mapping[str, Any], origin: Origin, listeners: Iterable[Listener] = ()
) -> dict[str, Any]:
    """Answers a request in the API's shape. Raises UpstreamError if no reply could be judged."""
    echo = EchoRun.of(runtime, body, origin)
    await runtime.llm.ensure_ready(echo.target)
    await echo.run(*listeners)
    if echo.record.outcome == "failed" and echo.record.failure:
        raise UpstreamError.of(echo.record.failure)
    return result_of(echo.judgment, echo.record.id)


def judge_record(target: Target, origin: Origin, **fields: Any) -> RunRecord:
    return new_record(
        origin, verifier_route=target.route.name, verifier_model=target.model, **fields
    )


class EchoRun:
    """One judgment on its way to being made. Its record exists before it starts."""

    _run: Run

    def __init__(
        self, runtime: Runtime, judgment: Judgment, target: Target, origin: Origin, **fields: str
    ) -> None:
        """`fields` are the record's `batch` or `parent`."""
        self.judgment = judgment
        self.target = target
        self.record = judge_record(
            target,
            origin,
            kind=KIND,
            conversation=replace(Conversation.of(judgment.user), system=judgment.scenario),
            settings={"echoTau": judgment.tau},
            detail=judgment.to_detail(),
            **fields,
        )
        self._runtime = runtime
        self._compact = target.route.capabilities.compact_prompts
        self._interviewing = asyncio.Lock()

    @classmethod
    def of(cls, runtime: Runtime, body: Mapping[str, Any], origin: Origin) -> "EchoRun":
        config = runtime.config.current
        judgment = checked_judgment(body, config.group(EchoSettings).echo_tau)
        target = judge_target(config, body.get("model"), body.get("provider"))
        return cls(runtime, judgment, target, origin)

    async def run(self, *listeners: Listener) -> None:
        """Judges every waiting reply at once. A failure ends on the record and is not raised."""
        with self._runtime.engine.open_run(self.record, *listeners) as self._run:
            for index, entry in enumerate(self.judgment.entries):
                self._run.emit(events.CandidateAdded("" if entry.text else self.target.model))
                if entry.text:
                    self._run.emit(events.CandidateCompleted(index, Reply(entry.text)))
            # The same words get the same scores, from one call.
            alike: dict[str, list[Entry]] = {}
            for entry in self.judgment.waiting:
                alike.setdefault(entry.text, []).append(entry)
            async with asyncio.TaskGroup() as tasks:
                for entries in alike.values():
                    tasks.create_task(self._judge(entries))
            self._finish()

    async def _judge(self, entries: list[Entry]) -> None:
        try:
            assessment = await self._assess(entries[0].text or await self._rewrite())
            for entry in entries:
                entry.assessment = assessment
        except LavError as error:
            for entry in entries:
                entry.error, entry.failure = str(error), error.failure
        self._publish()

    async def _assess(self, text: str) -> Assessment:
        if self._compact:
            async with self._interviewing:  # another reply's question would evict the cached prompt
                return await interview(self._ask, self.judgment, text)
        question = partial(assessment_question, self.judgment, text)
        try:
            return read_assessment(await self._ask(question(again=False)))
        except UnreadableAssessment:
            return read_assessment(await self._ask(question(again=True)))

    async def _rewrite(self) -> str:
        old, new = self.judgment.entries
        reply = await self._ask(rewrite_question(self.judgment, old, compact=self._compact))
        text = new.text = read_rewrite(reply)
        self._run.emit(events.CandidateCompleted(1, Reply(text)))
        self._publish()
        return text

    async def _ask(self, question: Question) -> Reply:
        called = partial(self._run.emit, events.VerifierCalled())
        reply = await self._runtime.llm.ask(self.target, lambda refused: question, called)
        self._run.emit(events.VerifierAnswered(reply))
        return reply

    def _publish(self) -> None:
        self._run.emit(events.DetailChanged(self.judgment.to_detail()))

    def _finish(self) -> None:
        standings = self.judgment.standings()
        failure = next((entry.failure for entry in self.judgment.failed), None)
        totals = [schedule.Standing(s.index, s.reward.total) for s in standings]
        self._run.emit(events.StandingsChanged(totals))
        if standings and not (failure and self.judgment.redone):
            self._run.emit(events.RunFinished("selected", standings[0].index, failure=failure))
        else:
            self._run.emit(events.RunFinished("failed", failure=failure))


def redo_of(judgment: Judgment, entry_id: str) -> Judgment:
    """A reply with its scores, beside a blank one for the model to write from their diagnosis."""
    standing = next((s for s in judgment.standings() if s.entry.id == entry_id), None)
    if standing is None or not standing.reward.weakest:
        raise InvalidRequest({"candidate": _("This reply has no stage to redo.")})
    name, _v, version = entry_id.partition("v")
    new = Entry(f"{name}v{int(version) + 1 if version.isdecimal() else 2}")
    return replace(
        judgment, entries=[standing.entry, new], redone=standing.reward.weakest, line=None, label=""
    )
