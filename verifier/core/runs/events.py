"""What happens in a run. Each event applies itself to the run's record, `at` seconds in."""

from msgspec import Struct

from verifier.core.actions.effects import Effect
from verifier.core.failure import Failure
from verifier.core.runs.record import (
    LOW_REWARD,
    CandidateRecord,
    CheckReport,
    ContextCut,
    Outcome,
    PipelineStop,
    RunRecord,
    VerdictRecord,
)
from verifier.core.tournament.schedule import Match, Rewards, Standing, Stop
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.protocol import Delta
from verifier.core.wire.reply import Reply, Usage


class Event(Struct, frozen=True):
    def apply(self, run: RunRecord, at: float) -> None:
        pass


class RunStarted(Event, frozen=True):
    pass


class CandidateAdded(Event, frozen=True):
    model: str = ""

    def apply(self, run: RunRecord, at: float) -> None:
        run.candidates.append(
            CandidateRecord(index=len(run.candidates), model=self.model, started=at)
        )


class CandidateGrew(Event, frozen=True):
    index: int
    delta: Delta

    def apply(self, run: RunRecord, at: float) -> None:
        candidate = run.candidates[self.index]
        candidate.text += self.delta.text
        candidate.reasoning += self.delta.reasoning
        candidate.call_draft += self.delta.call
        if candidate.first_token is None:
            candidate.first_token = at


class CandidateCompleted(Event, frozen=True):
    index: int
    reply: Reply
    same_as: int | None = None

    def apply(self, run: RunRecord, at: float) -> None:
        candidate, reply = run.candidates[self.index], self.reply
        candidate.state, candidate.ended = "complete", at
        candidate.text, candidate.reasoning = reply.text, reply.reasoning
        candidate.tool_calls, candidate.call_draft = reply.tool_calls, ""
        candidate.length = len(reply.text) + sum(len(c.arguments) for c in reply.tool_calls)
        candidate.finish, candidate.usage = reply.finish, reply.usage
        candidate.refusal = reply.refusal
        candidate.same_as = self.same_as
        run.answer_usage += reply.usage


class CandidateChecked(Event, frozen=True):
    index: int
    report: CheckReport

    def apply(self, run: RunRecord, at: float) -> None:
        run.candidates[self.index].checks = self.report


class EffectFound(Event, frozen=True):
    effect: Effect

    def apply(self, run: RunRecord, at: float) -> None:
        run.effect = self.effect


class CandidateFailed(Event, frozen=True):
    index: int
    failure: Failure

    def apply(self, run: RunRecord, at: float) -> None:
        candidate = run.candidates[self.index]
        candidate.state, candidate.failure, candidate.ended = "failed", self.failure, at


class ContextWasCut(Event, frozen=True):
    cut: ContextCut

    def apply(self, run: RunRecord, at: float) -> None:
        run.cut = self.cut


class VerdictPlanned(Event, frozen=True):
    match: Match

    def apply(self, run: RunRecord, at: float) -> None:
        match = self.match
        run.verdicts.append(
            VerdictRecord(index=match.id, candidates=match.candidates, round=match.round)
        )


class VerifierCalled(Event, frozen=True):
    """A request left for the verifier. `verdict` is None in kinds of run that have none."""

    verdict: int | None = None

    def apply(self, run: RunRecord, at: float) -> None:
        run.verifier_calls += 1
        if self.verdict is not None:
            verdict = run.verdicts[self.verdict]
            verdict.state = "running"
            verdict.calls += 1
            if verdict.started is None:
                verdict.started = at


class VerifierAnswered(Event, frozen=True):
    reply: Reply
    verdict: int | None = None

    def apply(self, run: RunRecord, at: float) -> None:
        run.verifier_usage += self.reply.usage
        if self.verdict is not None:
            verdict = run.verdicts[self.verdict]
            verdict.text, verdict.reasoning = self.reply.text, self.reply.reasoning
            verdict.usage += self.reply.usage


class VerdictRecalled(Event, frozen=True):
    """A verdict from a cache. It shows the tokens that it once took; the run pays none."""

    index: int
    reply: Reply

    def apply(self, run: RunRecord, at: float) -> None:
        verdict = run.verdicts[self.index]
        verdict.text, verdict.reasoning = self.reply.text, self.reply.reasoning
        verdict.usage, verdict.started = self.reply.usage, at


class VerdictScored(Event, frozen=True):
    index: int
    rewards: Rewards

    def apply(self, run: RunRecord, at: float) -> None:
        verdict = run.verdicts[self.index]
        verdict.state, verdict.ended = "scored", at
        verdict.rewards = self.rewards


class VerdictFailed(Event, frozen=True):
    index: int
    failure: Failure

    def apply(self, run: RunRecord, at: float) -> None:
        verdict = run.verdicts[self.index]
        verdict.state, verdict.failure, verdict.ended = "failed", self.failure, at


class StandingsChanged(Event, frozen=True):
    standings: list[Standing]

    def apply(self, run: RunRecord, at: float) -> None:
        run.standings = self.standings


class JudgingStopped(Event, frozen=True):
    stop: Stop | PipelineStop
    full_calls: int

    def apply(self, run: RunRecord, at: float) -> None:
        run.stop, run.full_calls = self.stop, self.full_calls
        best = run.best_reward
        # A choice among answers shares out a probability, which says nothing of how good they are.
        rated = run.settings.get("scoring") != "choice" or run.is_pointwise
        run.low_scores = rated and best is not None and best < LOW_REWARD and not run.unjudged


class DetailChanged(Event, frozen=True):
    """Replaces top-level keys of the detail that a kind of run keeps."""

    detail: dict[str, object]

    def apply(self, run: RunRecord, at: float) -> None:
        run.detail = run.detail | self.detail


class ProgressScored(Event, frozen=True):
    scores: dict[str, float]

    def apply(self, run: RunRecord, at: float) -> None:
        run.progress = self.scores


class UsageEstimated(Event, frozen=True):
    """For the candidates and verdicts, by index, that reported none."""

    candidates: dict[int, Usage]
    verdicts: dict[int, Usage]

    def apply(self, run: RunRecord, at: float) -> None:
        for index, usage in self.candidates.items():
            run.candidates[index].usage = usage
            run.answer_usage += usage
        for index, usage in self.verdicts.items():
            run.verdicts[index].usage = usage
            run.verifier_usage += usage


class RequestTranslated(Event, frozen=True):
    protocol: str
    dropped: tuple[str, ...]

    def apply(self, run: RunRecord, at: float) -> None:
        run.translated_to = self.protocol
        run.dropped = tuple(dict.fromkeys(run.dropped + self.dropped))


class TournamentCalledOff(Event, frozen=True):
    """The request passes through after all, so its run keeps no content."""

    reason: str

    def apply(self, run: RunRecord, at: float) -> None:
        run.reason, run.has_content = self.reason, False
        run.conversation, run.title, run.parameters = Conversation(), "", {}
        for candidate in run.candidates:
            candidate.text = candidate.reasoning = candidate.call_draft = ""
            candidate.failure = candidate.failure and candidate.failure.redacted()


class ShadowStarted(Event, frozen=True):
    """A pass-through has been answered, and becomes the first candidate of a tournament."""

    conversation: Conversation
    title: str
    parameters: dict[str, object]
    first_token: float

    def apply(self, run: RunRecord, at: float) -> None:
        run.shadow, run.has_content, run.reason = True, True, ""
        run.conversation, run.title = self.conversation, self.title
        run.parameters = self.parameters
        run.candidates = [CandidateRecord(index=0, model=run.model, first_token=self.first_token)]


class AnswerRelayed(Event, frozen=True):
    usage: Usage

    def apply(self, run: RunRecord, at: float) -> None:
        run.answer_usage += self.usage


class RunFinished(Event, frozen=True):
    """The last event. The record does not change afterwards, so other threads may read it."""

    outcome: Outcome
    winner: int | None = None
    reason: str = ""
    failure: Failure | None = None

    def apply(self, run: RunRecord, at: float) -> None:
        run.outcome, run.winner, run.duration = self.outcome, self.winner, at
        run.reason, run.failure = self.reason or run.reason, self.failure
        if self.failure and self.outcome == "failed" and not run.has_content:
            run.failure = self.failure.redacted()  # a provider's error may quote the request
        for candidate in run.candidates:
            if candidate.state == "streaming":
                candidate.state, candidate.ended = "cancelled", at
        for verdict in run.verdicts:
            if verdict.state in ("pending", "running"):
                verdict.state, verdict.ended = "cancelled", at
