"""What is kept of each evaluated row. It holds no text of a prompt or an answer."""

from collections import Counter, defaultdict
from collections.abc import Sequence
from statistics import fmean

from msgspec import Struct

from verifier.core.failure import Failure
from verifier.core.runs.record import Outcome, RunRecord, VerdictRecord
from verifier.core.wire.reply import Reply, Usage


class Trial(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """One variant's tournament on one row. Reused verdicts count at what they first cost."""

    run: str = ""
    outcome: Outcome = "selected"
    winner: int
    ranking: tuple[int, ...] = ()  # every candidate, best first
    hit_deadline: bool = False
    error: Failure | str = ""  # 0.1.0 stored text
    verdicts: int = 0  # readable ones
    failed_verdicts: int = 0
    unanswered: int = 0  # failed verdicts to which the provider gave no reply at all
    pairs_in_both_orders: int = 0
    order_flips: int = 0
    calls: int = 0
    usage: Usage = Usage()
    seconds: float = 0


class RowResult(Struct, frozen=True, kw_only=True, omit_defaults=True):
    """Candidates are in their shuffled order. A row with an `error` has nothing else."""

    error: Failure | str = ""
    order: tuple[int, ...] = ()  # each candidate's place in the file
    correct: tuple[bool, ...] = ()
    without_answer: int = 0  # candidates that are wrong for giving no final answer
    longest: float = 0
    shortest: float | None = None
    majority: float | None = None
    generated: tuple[Usage, ...] = ()  # in the order of the plan's generators
    generation_seconds: float = 0
    trials: tuple[Trial, ...] = ()  # one for each variant

    @property
    def is_final(self) -> bool:
        """An outage is worth another try. An unreadable verdict is the verifier's own doing."""
        return not self.error and not any(trial.unanswered for trial in self.trials)

    @property
    def outage(self) -> Failure | str:
        """Also the error of a verifier that answered nothing on this row, if there was one."""
        silent = (trial.error for trial in self.trials if trial.unanswered and not trial.verdicts)
        return self.error or next(silent, "")

    @property
    def was_judged(self) -> bool:
        return any(trial.verdicts for trial in self.trials)

    def picked_right(self, variant: int) -> bool:
        return self.correct[self.trials[variant].winner]


def length_scores(candidates: Sequence[Reply], correct: Sequence[bool]) -> list[float]:
    """The chances that the shortest and the longest are right, if ties are drawn by lot."""
    sizes = [len(c.text) + sum(len(call.arguments) for call in c.tool_calls) for c in candidates]
    return [
        fmean(right for size, right in zip(sizes, correct, strict=True) if size == wanted)
        for wanted in (min(sizes), max(sizes))
    ]


def majority_score(votes: Sequence[str | None], correct: Sequence[bool]) -> float:
    """The chance that the commonest answer is right, if ties are drawn by lot. None abstains."""
    counts = Counter[str | None](vote for vote in votes if vote is not None)
    most = max(counts.values(), default=0)
    return fmean(right for vote, right in zip(votes, correct, strict=True) if counts[vote] == most)


def ranking_of(record: RunRecord) -> tuple[int, ...]:
    """Candidates without a standing come last, in their shuffled order."""
    places = {candidate: place for place, candidate in enumerate(record.ranking)}
    indexes = range(len(record.candidates))
    return tuple(sorted(indexes, key=lambda i: (i != record.winner, places.get(i, len(places)))))


def count_flips(verdicts: Sequence[VerdictRecord]) -> tuple[int, int]:
    """The pairs heard in both orders, and those of them whose winner changed with the order."""
    margins: dict[tuple[int, int], float] = defaultdict(float)
    for verdict in verdicts:
        for pair, lead in verdict.leads.items():
            margins[pair] += lead
    products = [margins[a, b] * margins[b, a] for a, b in margins if a < b and (b, a) in margins]
    return len(products), sum(product > 1e-12 for product in products)
