"""The totals of a file, and each row's part in them."""

from typing import Any, Self

import msgspec
from msgspec import Struct, field

from judge.judgment import Judgment
from judge.reading import UnreadableAssessment
from judge.rewards import STAGES, Stage
from verifier.core.failure import Failure


class StageCount(Struct):
    """Replies whose weakest stage this is."""

    closed: int = 0  # below τ
    lowest: int = 0  # with both gates open

    @property
    def total(self) -> int:
        return self.closed + self.lowest


class JudgedRow(Struct, frozen=True, kw_only=True, omit_defaults=True):
    run: str
    replies: int
    failed_replies: int
    closed: list[Stage]  # the gate at which each reply stopped, if at one
    lowest: list[Stage]  # the weakest stages of the others
    failure: Failure | None = None
    is_final: bool = True

    @classmethod
    def of(cls, judgment: Judgment, run: str, *, stores_content: bool) -> Self:
        rewards = [standing.reward for standing in judgment.standings()]
        failures = [entry.failure for entry in judgment.failed if entry.failure]
        # An unreadable answer was already asked for twice, so resuming leaves it.
        outages = [f for f in failures if f.code != UnreadableAssessment.code]
        failure = next(iter(outages + failures), None)
        return cls(
            run=run,
            replies=len(rewards),
            failed_replies=len(judgment.failed),
            closed=[reward.closed_gate for reward in rewards if reward.closed_gate],
            lowest=[stage for r in rewards if not r.closed_gate for stage in r.weakest],
            failure=failure if stores_content or not failure else failure.redacted(),
            is_final=not outages,
        )

    @property
    def was_judged(self) -> bool:
        return bool(self.replies)

    @property
    def outage(self) -> Failure | str:
        return "" if self.was_judged else self.failure or ""


class Tally(Struct, kw_only=True):
    rows: int
    bad: int = 0  # further rows, which could not be read
    done: int = 0
    failed: int = 0  # rows in which no reply was judged
    replies: int = 0
    failed_replies: int = 0
    stages: dict[Stage, StageCount] = field(
        default_factory=lambda: {stage: StageCount() for stage in STAGES}
    )

    @classmethod
    def from_detail(cls, detail: dict[str, Any]) -> Self | None:
        bad = {"bad": len(detail.get("problems", ()))}  # 0.1.0 kept them all, and no count
        return msgspec.convert(bad | detail, cls) if detail else None

    def add(self, row: JudgedRow, times: int = 1) -> None:
        """With -1, takes out a row that has been judged again."""
        self.done += times
        self.failed += times * (not row.was_judged)
        self.replies += times * row.replies
        self.failed_replies += times * row.failed_replies
        for stage, count in self.stages.items():
            count.closed += times * row.closed.count(stage)
            count.lowest += times * row.lowest.count(stage)
