"""What is kept of a judgment: the texts, τ and the raw scores. All else is derived from them."""

from typing import Any, Self

import msgspec
from msgspec import Struct
from msgspec.structs import replace

from judge.rewards import Reward, Scores, Stage, credits_for, ranking, reward_for
from verifier.core.failure import Failure

KIND = "echo"
BATCH_KIND = "echo-batch"


class Assessment(Struct, frozen=True):
    scores: Scores
    notes: dict[Stage, str] = {}  # what the judge takes the reply to assume


class Entry(Struct, omit_defaults=True):
    """One reply. It waits for the judge until it has an assessment or an error."""

    id: str
    text: str = ""  # blank while a model is rewriting it
    assessment: Assessment | None = None
    error: str = ""
    failure: Failure | None = None  # the same, for translation; 0.1.0 stored none

    @property
    def cause(self) -> str:
        """The error in the current language."""
        return str(self.failure or self.error)


class Standing(Struct, frozen=True):
    index: int
    entry: Entry
    assessment: Assessment
    reward: Reward
    credit: tuple[float, ...] | None  # None where there is no group to compare with


class Judgment(Struct, kw_only=True, omit_defaults=True):
    user: str
    scenario: str = ""
    tau: float
    entries: list[Entry]
    redone: tuple[Stage, ...] = ()  # in a redo, the stages that the second entry does again
    line: int | None = None  # in a file
    label: str = ""  # the file's own id for the row

    @classmethod
    def from_detail(cls, detail: dict[str, Any]) -> Self | None:
        """None for a run whose content was not stored."""
        return msgspec.convert(detail, cls) if detail else None

    def to_detail(self) -> dict[str, Any]:
        detail: dict[str, Any] = msgspec.to_builtins(self)
        return detail

    def reopened(self) -> Self:
        """A copy in which the replies that failed wait for the judge again."""
        return replace(self, entries=[Entry(e.id, e.text, e.assessment) for e in self.entries])

    def standings(self) -> list[Standing]:
        """The replies that have scores, best first."""
        judged = [(i, e, e.assessment) for i, e in enumerate(self.entries) if e.assessment]
        rewards = [reward_for(assessment.scores, self.tau) for *_, assessment in judged]
        credits = credits_for(rewards) if len(rewards) > 1 else None
        return [
            Standing(*judged[at], rewards[at], credits[at] if credits else None)
            for at in ranking(rewards)
        ]

    @property
    def failed(self) -> list[Entry]:
        return [entry for entry in self.entries if entry.error]

    @property
    def waiting(self) -> list[Entry]:
        return [entry for entry in self.entries if not (entry.assessment or entry.error)]
