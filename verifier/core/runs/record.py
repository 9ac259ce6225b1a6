"""Everything known about a run. Live pages, history and the API all show this one shape."""

from datetime import datetime
from itertools import combinations
from statistics import fmean
from string import ascii_uppercase
from typing import Any, Literal

from msgspec import Struct, field
from msgspec.structs import replace

from verifier.core.actions.effects import Effect
from verifier.core.failure import Failure
from verifier.core.tournament.schedule import Rewards, Round, Standing, Stop
from verifier.core.wire.conversation import Conversation, ToolCall
from verifier.core.wire.reply import Usage

Outcome = Literal[
    "running",
    "selected",
    "skipped",  # an agent's step that `sampling` returns unjudged
    "fallback",
    "passthrough",
    "failed",
    "cancelled",
    "interrupted",
]
#: Why judging ended, where the schedule did not end it.
PipelineStop = Literal["deadline", "none_passed", "one_passed", "check_scores"]
Origin = Literal["gateway", "playground", "dashboard", "api", "mcp", "cli", "rejudge", "eval"]
CandidateState = Literal["streaming", "complete", "failed", "cancelled"]
VerdictState = Literal["pending", "running", "scored", "failed", "cancelled"]

TOURNAMENT = "tournament"
#: Runs from here are LAV's own measurements, not traffic.
NOT_TRAFFIC = ("eval", "rejudge")
#: A mean reward below this is low: 6 or less on the 20-point scale.
LOW_REWARD = 0.3


class Fallible(Struct, kw_only=True):
    failure: Failure | None = None

    @property
    def error(self) -> str:
        """The failure in the current language, or blank."""
        return str(self.failure or "")


class CheckReport(Struct, frozen=True):
    """What the checks found in one candidate."""

    failures: tuple[Failure, ...] = ()
    notes: tuple[Failure, ...] = ()  # checks that could not be made, which fail nothing
    score: float | None = None  # from the user's own checks, on their scale

    def redacted(self) -> "CheckReport":
        return replace(
            self,
            failures=tuple(failure.redacted() for failure in self.failures),
            notes=tuple(note.redacted() for note in self.notes),
        )


class CandidateRecord(Fallible, kw_only=True):
    """Times here and in verdicts are seconds since the run started."""

    index: int
    model: str = ""  # blank for a candidate that the caller supplied
    state: CandidateState = "streaming"
    text: str = ""
    reasoning: str = ""
    call_draft: str = ""  # tool calls as they stream in; emptied when the candidate completes
    tool_calls: tuple[ToolCall, ...] = ()
    length: int = 0  # characters of text and tool calls; kept even where content is not
    same_as: int | None = None  # the earlier candidate that gave the same answer
    finish: str = ""
    refusal: bool = False  # as marked by the provider
    checks: CheckReport | None = None  # None where they have nothing to report
    usage: Usage = Usage()
    started: float = 0
    first_token: float | None = None
    ended: float | None = None

    @property
    def failed_checks(self) -> tuple[Failure, ...]:
        return self.checks.failures if self.checks else ()


class VerdictRecord(Fallible, kw_only=True):
    """A verdict is pending while it waits for a place under its route's concurrency limit."""

    index: int
    candidates: tuple[int, ...]  # in the order shown: slot A, slot B, and so on
    round: Round
    state: VerdictState = "pending"
    rewards: Rewards = ()  # one for each slot, once it is scored
    text: str = ""
    reasoning: str = ""
    usage: Usage = Usage()
    calls: int = 0  # retries included; 0 for a verdict taken from a cache
    started: float | None = None
    ended: float | None = None

    @property
    def is_pair(self) -> bool:
        return len(self.candidates) == 2

    @property
    def pairs(self) -> list[tuple[int, int]]:
        """Each two of its candidates, the one that was shown earlier first."""
        return list(combinations(self.candidates, 2))

    @property
    def leads(self) -> dict[tuple[int, int], float]:
        """For each of `pairs`, the first one's reward less the second's. Empty until scored."""
        gaps = (earlier - later for earlier, later in combinations(self.rewards, 2))
        return dict(zip(self.pairs, gaps, strict=False))

    @property
    def slots(self) -> list[tuple[str, int, float]]:
        """Each slot's letter, candidate and reward. Empty until scored."""
        return list(zip(ascii_uppercase, self.candidates, self.rewards, strict=False))


class ContextCut(Struct, frozen=True):
    """How much of the conversation the verifier saw, in estimated tokens."""

    total_tokens: int
    kept_tokens: int
    omitted_turns: int


class RunRecord(Fallible, kw_only=True):
    id: str
    kind: str = TOURNAMENT
    origin: Origin
    created: datetime
    owner: str = ""  # the process that runs it
    parent: str = ""  # the run that this one judges again
    batch: str = ""  # the evaluation or uploaded file that it is a row of
    session: str = ""
    session_parent: str = ""  # the session that started this one, as a subagent
    client: str = ""
    client_key: str = ""  # the name of the client key that asked for it
    protocol: str = ""
    translated_to: str = ""  # the protocol that the provider was asked in, if it is another
    dropped: tuple[str, ...] = ()  # the request's fields that have no equivalent there
    route: str = ""
    model: str = ""
    verifier_route: str = ""
    verifier_model: str = ""
    settings: dict[str, Any] = field(default_factory=dict)  # by setting key, `scoring` resolved
    parameters: dict[str, Any] = field(default_factory=dict)  # the request, less its conversation
    title: str = ""
    conversation: Conversation = Conversation()
    has_content: bool = True  # false in history for pass-throughs and with storeContent off

    candidates: list[CandidateRecord] = field(default_factory=list)
    verdicts: list[VerdictRecord] = field(default_factory=list)
    standings: list[Standing] = field(default_factory=list)
    cut: ContextCut | None = None
    detail: dict[str, Any] = field(default_factory=dict)  # content particular to the run's kind
    progress: dict[str, float] = field(default_factory=dict)  # scores, by the name of a step
    answer_usage: Usage = Usage()  # all candidates, or the one call of a pass-through
    verifier_usage: Usage = Usage()
    verifier_calls: int = 0  # retried and cancelled calls included

    outcome: Outcome = "running"
    winner: int | None = None
    reason: str = ""  # a Reason, for a pass-through, a skipped step or a fallback
    stop: Stop | PipelineStop | Literal[""] = ""
    effect: Effect | Literal[""] = ""  # what the first answer does, if tools were offered
    shadow: bool = False  # the client got the first candidate, and the rest came afterwards
    low_scores: bool = False  # the verifier thought little of every candidate
    full_calls: int = 0  # what schedule `full` asks for with these candidates
    duration: float | None = None
    user_pick: int | None = None  # the candidate that a person would have chosen

    @property
    def usage(self) -> Usage:
        return self.answer_usage + self.verifier_usage

    @property
    def ranking(self) -> list[int]:
        """The complete candidates, best first."""
        ranked = (standing.candidate for standing in self.standings)
        return sorted(ranked, key=lambda index: index != self.winner)

    @property
    def scores(self) -> list[float | None]:
        """In the candidates' order. None for one that was not judged."""
        if self.stop == "check_scores":
            return [c.checks.score if c.checks else None for c in self.candidates]
        scores = {standing.candidate: standing.score for standing in self.standings}
        return [scores.get(candidate.index) for candidate in self.candidates]

    @property
    def returned(self) -> int | None:
        """The candidate that the client got. In a shadow run, that need not be the winner."""
        return 0 if self.shadow else self.winner

    @property
    def unjudged(self) -> list[int]:
        """The candidates that should have had a verdict when judging was cut short."""
        if self.stop not in ("abandoned", "deadline"):
            return []
        return [
            candidate.index
            for candidate, score in zip(self.candidates, self.scores, strict=True)
            if score is None and candidate.state == "complete" and not candidate.failed_checks
        ]

    @property
    def best_reward(self) -> float | None:
        """The highest of the candidates' mean rewards, on the verifier's own scale."""
        given: dict[int, list[float]] = {}
        for verdict in self.verdicts:
            for _slot, candidate, reward in verdict.slots:
                given.setdefault(candidate, []).append(reward)
        return max(map(fmean, given.values()), default=None)

    @property
    def is_pointwise(self) -> bool:
        return self.settings.get("schedule") == "pointwise"

    @property
    def is_traffic(self) -> bool:
        return self.kind == TOURNAMENT and self.origin not in NOT_TRAFFIC
