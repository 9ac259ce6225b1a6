"""How often the verifier picked what the user did."""

from collections import defaultdict
from dataclasses import dataclass

from django.db.models import Exists, OuterRef

from verifier.storage.history.models import Candidate, StoredRun
from verifier.storage.history.writing import chunks
from verifier.storage.measures.models import Review
from verifier.web.insights.scope import Scope
from verifier.web.insights.shares import Share


@dataclass
class Agreement:
    picks: int = 0
    ties: int = 0
    with_verifier: int = 0
    with_first: int = 0
    by_chance: float = 0

    @property
    def verifier(self) -> Share:
        return Share(self.with_verifier, self.picks)

    @property
    def first(self) -> Share:
        """What the user would have had without LAV."""
        return Share(self.with_first, self.picks)

    @property
    def chance(self) -> float | None:
        return self.by_chance / self.picks if self.picks else None

    def add(self, pick: int, winner: int, answers: dict[int, int]) -> None:
        self.picks += 1
        self.with_verifier += answers[pick] == answers[winner]
        self.with_first += answers[pick] == answers.get(0)
        self.by_chance += 1 / len(set(answers.values()))


def agreements(scope: Scope) -> dict[str, Agreement]:
    """For the `random` sample, the `close` calls, and the picks marked on a run's `page`."""
    samples = {"random": Agreement(), "close": Agreement(), "page": Agreement()}
    in_scope = Exists(scope.measures().filter(run=OuterRef("pk"), lead__isnull=False))
    picks: list[tuple[str, str, int | None, int | None]] = []
    columns = ("run", "pick", "run__winner", "is_close_call", "drawn_with")
    for run_id, pick, winner, is_close, is_drawn in (
        Review.objects.filter(in_scope).exclude(answer="skip").values_list(*columns)
    ):
        for sample in ["close"] * is_close + ["random"] * bool(is_drawn):
            if pick is None:
                samples[sample].ties += 1
            else:
                picks.append((sample, run_id, pick, winner))
    reviewed = Exists(Review.objects.filter(run=OuterRef("pk"), answer="pick"))
    marked = StoredRun.objects.filter(in_scope, ~reviewed, user_pick__isnull=False)
    picks += [("page", *row) for row in marked.values_list("id", "user_pick", "winner")]
    answers = _answers([run_id for _, run_id, _, _ in picks])
    for sample, run_id, pick, winner in picks:
        if pick is not None and winner is not None and pick in answers[run_id]:
            samples[sample].add(pick, winner, answers[run_id])
    return samples


def _answers(run_ids: list[str]) -> dict[str, dict[int, int]]:
    """`answers_of` for each of these runs."""
    answers: dict[str, dict[int, int]] = defaultdict(dict)
    for chunk in chunks(run_ids):
        complete = Candidate.objects.filter(run__in=chunk, state="complete")
        for run_id, index, same_as in complete.values_list("run", "index", "same_as"):
            answers[run_id][index] = index if same_as is None else same_as
    return answers
