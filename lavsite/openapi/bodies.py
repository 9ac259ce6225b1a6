"""The JSON API's bodies, as types from which msgspec makes schemas. Tests hold the API to them."""

from datetime import datetime
from typing import Annotated, Any, Literal, NotRequired, TypedDict

from msgspec import Meta

from judge.checking import MAX_CANDIDATES as MOST_REPLIES
from judge.rewards import Scores, Stage
from verifier.core.embedded.status import ModelStatus
from verifier.core.runs.record import CandidateRecord, Outcome, RunRecord, VerdictRecord
from verifier.core.settings.groups import MAX_CANDIDATES

Index = Annotated[int, Meta(ge=0)]
Prompt = Annotated[
    str | list[dict[str, Any]], Meta(description="Text, or Chat Completions messages")
]
Attempt = Annotated[
    str | list[Any] | dict[str, Any],
    Meta(description="An ATIF object, a list of messages or steps, a patch, or an agent's log"),
]
_FEW = Meta(min_length=1, max_length=MAX_CANDIDATES)


class Problem(TypedDict):
    message: str
    code: str
    fields: dict[str, str]


class Error(TypedDict):
    """`fields` says what is wrong with each bad field."""

    error: Problem


class Settings(TypedDict):
    """The value of each setting."""


class SettingsPatch(TypedDict):
    """The settings to change. Null restores a default."""


class Overrides(TypedDict):
    """The settings that a session may have its own value for."""


class StepScore(TypedDict):
    step: int
    score: float


class LatestProgress(StepScore):
    earlier: list[StepScore]


class Session(TypedDict):
    id: str
    enabled: bool
    overrides: Overrides
    effective: Overrides
    parent: str | None
    client: str | None
    lastSeen: datetime | None
    runs: int
    tokens: int
    dollars: float
    progress: LatestProgress | None


class Counters(TypedDict):
    """Null while the database cannot be read."""

    total: int | None
    selected: int | None
    passthrough: int | None
    fallback: int | None


class PausedVerifier(TypedDict):
    verifier: str
    error: str
    resumesInSeconds: int


class Budget(TypedDict):
    limit: int | None
    usedToday: int
    dollarLimit: float | None
    dollarsToday: float
    spent: bool


class Status(TypedDict):
    config: Settings
    counters: Counters
    skippedSteps: int | None
    lastError: str | None
    lastErrorAt: datetime | None
    lastErrorRun: str | None
    session: Session | None
    problems: list[str]
    pausedVerifiers: list[PausedVerifier]
    budget: Budget
    localModel: ModelStatus


class SelectRequest(TypedDict):
    """Give one of `candidates`, `attempts` and `sessions`. Settings apply to this call alone."""

    prompt: NotRequired[Prompt]
    task: NotRequired[Prompt]
    candidates: NotRequired[Annotated[list[str], _FEW]]
    attempts: NotRequired[Annotated[list[Attempt], _FEW]]
    sessions: NotRequired[Annotated[list[str], _FEW]]
    session: NotRequired[str]


class ShownAttempt(TypedDict):
    """How much of an attempt the verifier saw, and what code found wrong with it."""

    tokens: int
    keptTokens: int
    omittedSteps: int
    defects: list[str]


class Selection(TypedDict):
    """An outcome of `fallback` means that no verdict could be read."""

    winner: Index
    ranking: list[Index]
    scores: list[float | None]
    run: str
    outcome: Outcome
    error: str | None
    attempts: NotRequired[list[ShownAttempt]]


class ProgressRequest(TypedDict):
    """Give `steps` or `attempt`, or else only the `session` to score."""

    task: NotRequired[Prompt]
    prompt: NotRequired[Prompt]
    steps: NotRequired[Attempt]
    attempt: NotRequired[Attempt]
    session: NotRequired[str]


class Progress(TypedDict):
    """The numbers of the steps that were scored, from 1, and a score from 0 to 1 for each."""

    steps: list[int]
    scores: list[float]
    run: str


class Candidate(CandidateRecord, kw_only=True):
    """Times are seconds since the run started."""

    error: str


class Verdict(VerdictRecord, kw_only=True):
    """`a`, `b` and their rewards are null unless it is on a pair."""

    error: str
    a: Index | None
    b: Index | None
    reward_a: float | None
    reward_b: float | None


class Run(RunRecord, kw_only=True):
    """`cost` is null unless every model that the run paid for has a price."""

    error: str
    candidates: list[Candidate]  # type: ignore[assignment]
    verdicts: list[Verdict]  # type: ignore[assignment]
    cost: float | None
    explanation: str


class RunSummary(TypedDict):
    """A run without its content."""

    candidate_count: int


class RunList(TypedDict):
    runs: list[RunSummary]
    next: str | None


class Deleted(TypedDict):
    deleted: int


class Pick(TypedDict):
    """Null takes the pick back."""

    candidate: Index | None


class Picked(TypedDict):
    id: str
    user_pick: Index | None


class EchoRequest(TypedDict):
    user: str
    candidates: Annotated[list[str], Meta(min_length=1, max_length=MOST_REPLIES)]
    scenario: NotRequired[str]
    tau: NotRequired[Annotated[float, Meta(ge=0, le=1)]]
    provider: NotRequired[str]
    model: NotRequired[str]


class EchoRow(TypedDict):
    id: str
    scores: Scores
    notes: dict[str, str]
    R_reas: float
    gates: list[Literal[0, 1]]
    R_resp: float
    R_total: float
    A: NotRequired[list[float]]
    weakest: list[Stage]
    advice: str


class EchoFailure(TypedDict):
    id: str
    error: str


class EchoResult(TypedDict):
    winner: str | None
    table: list[EchoRow]
    failed: list[EchoFailure]
    notice: str | None
    tau: float
    run: str
