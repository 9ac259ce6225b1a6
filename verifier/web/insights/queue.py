"""The review queue: which run comes next, and what the user said about it."""

import random
from typing import Literal, NamedTuple

from django.db import transaction
from django.db.models import Exists, OuterRef, QuerySet

from verifier.core.runs.record import CandidateRecord, RunRecord
from verifier.storage.history.models import StoredRun
from verifier.storage.history.writing import lock_history
from verifier.storage.measures.models import Measure, Review
from verifier.storage.measures.symptoms import answers_of
from verifier.web.insights.scope import Scope

#: This many of the closest calls come first. Then close calls alternate with random runs.
HEAD_START = 5

Sample = Literal["close", "random"]
Answer = Literal["pick", "tie", "skip"]


class Draw(NamedTuple):
    run_id: str
    sample: Sample


def next_draw(scope: Scope) -> Draw | None:
    """A run with a pick from its own page is left out: the user has seen its winner."""
    waiting = _reviewable(scope).filter(run__review=None, run__user_pick=None)
    reviews = _reviews(scope)
    close_calls = reviews.filter(is_close_call=True).count()
    is_close_call = close_calls < HEAD_START + reviews.filter(is_close_call=False).count()
    order = ("lead", "lottery") if is_close_call else ("lottery",)
    run_id = waiting.order_by(*order).values_list("pk", flat=True).first()
    return Draw(run_id, "close" if is_close_call else "random") if run_id else None


def line_up(record: RunRecord) -> list[CandidateRecord]:
    """Each distinct answer once, in an order that says nothing and is the same on a reload."""
    distinct = sorted(set(answers_of(record).values()))
    random.Random(record.id).shuffle(distinct)
    return [record.candidates[index] for index in distinct]


@transaction.atomic
def save_review(scope: Scope, draw: Draw, answer: Answer, pick: int | None) -> None:
    """Does nothing for a run that was deleted or reviewed meanwhile."""
    lock_history()
    measure = _reviewable(scope).filter(run=draw.run_id, run__review=None).first()
    if measure is None:
        return
    is_close_call = draw.sample == "close"
    Review.objects.create(run_id=draw.run_id, answer=answer, pick=pick, is_close_call=is_close_call)
    if pick is not None:
        StoredRun.objects.filter(id=draw.run_id).update(user_pick=pick)
    if not is_close_call:
        # The draw passed over close calls that already had an answer. Without them, the random
        # sample would be short of hard runs, and would flatter the verifier.
        passed = _reviews(scope).filter(drawn_with="", run__measure__lottery__lte=measure.lottery)
        passed.update(drawn_with=draw.run_id)


@transaction.atomic
def take_back(run_id: str) -> Draw | None:
    """Forgets a review, and returns its draw so that it can be shown again."""
    review = Review.objects.filter(run=run_id).first()
    if review is None:
        return None
    StoredRun.objects.filter(id=run_id, user_pick=review.pick).update(user_pick=None)
    Review.objects.filter(drawn_with=run_id).update(drawn_with="")
    review.delete()
    return Draw(run_id, "close" if review.is_close_call else "random")


def reviewed_count(scope: Scope) -> int:
    return _reviews(scope).exclude(answer="skip").count()


def _reviewable(scope: Scope) -> QuerySet[Measure]:
    return scope.measures().filter(lead__isnull=False)


def _reviews(scope: Scope) -> QuerySet[Review]:
    return Review.objects.filter(Exists(scope.measures().filter(run=OuterRef("pk"))))
