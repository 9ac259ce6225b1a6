"""Everything known about a run. Live pages, history and the API all show this one shape."""

from datetime import datetime
from typing import Any, Literal

from msgspec import Struct, field

from verifier.core.tournament.schedule import Round, Standing, Stop
from verifier.core.wire.conversation import Conversation, ToolCall
from verifier.core.wire.reply import Usage

Outcome = Literal[
    "running", "selected", "fallback", "passthrough", "failed", "cancelled", "interrupted"
]
Origin = Literal["gateway", "playground", "dashboard", "api", "mcp", "cli", "rejudge", "eval"]
CandidateState = Literal["streaming", "complete", "failed", "cancelled"]
VerdictState = Literal["pending", "running", "scored", "failed", "cancelled"]

TOURNAMENT = "tournament"
#: Runs from here are LAV's own measurements, not traffic.
NOT_TRAFFIC = ("eval", "rejudge")


class CandidateRecord(Struct, kw_only=True):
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
    usage: Usage = Usage()
    error: str = ""
    first_token: float | None = None
    ended: float | None = None


class VerdictRecord(Struct, kw_only=True):
    """A verdict is pending while it waits for a place under its route's concurrency limit."""

    index: int
    a: int
    b: int
    round: Round
    state: VerdictState = "pending"
    reward_a: float | None = None
    reward_b: float | None = None
    text: str = ""
    reasoning: str = ""
    error: str = ""
    usage: Usage = Usage()
    calls: int = 0  # retries included; 0 for a verdict taken from a cache
    started: float | None = None
    ended: float | None = None


class ContextCut(Struct, frozen=True):
    """How much of the conversation the verifier saw, in estimated tokens."""

    total_tokens: int
    kept_tokens: int
    omitted_turns: int


class RunRecord(Struct, kw_only=True):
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
    protocol: str = ""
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
    answer_usage: Usage = Usage()  # all candidates, or the one call of a pass-through
    verifier_usage: Usage = Usage()
    verifier_calls: int = 0  # retried and cancelled calls included

    outcome: Outcome = "running"
    winner: int | None = None
    reason: str = ""  # a Reason, for a pass-through or a fallback
    stop: Stop | Literal["deadline", ""] = ""
    full_calls: int = 0  # what schedule `full` asks for with these candidates
    error: str = ""
    duration: float | None = None
    user_pick: int | None = None  # the candidate that a person would have chosen

    @property
    def usage(self) -> Usage:
        return self.answer_usage + self.verifier_usage

    @property
    def is_traffic(self) -> bool:
        return self.kind == TOURNAMENT and self.origin not in NOT_TRAFFIC
