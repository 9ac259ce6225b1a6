"""Finished runs, made without a provider."""

from datetime import UTC, datetime

from django.db import transaction

from verifier.core.runs.record import CandidateRecord, VerdictRecord
from verifier.core.runs.run import new_record
from verifier.core.tournament.schedule import Standing
from verifier.core.wire.conversation import Conversation
from verifier.core.wire.reply import Usage
from verifier.storage.history.rows import save_runs
from verifier.storage.history.tallies import note_sessions


def finished(prompt="Which?", answers=("One.", "Two."), *, scores=None, verdicts=(), **fields):
    """The best of `scores` wins. A verdict is (a, b, reward_a, reward_b), then maybe its round."""
    created = fields.pop("created", None)
    conversation = prompt if isinstance(prompt, Conversation) else Conversation.of(prompt)
    scores = scores or [0.9, *[0.1] * (len(answers) - 1)][: len(answers)]
    standings = sorted(map(Standing, range(len(scores)), scores), key=lambda row: -row.score)
    defaults = {
        "origin": "gateway",
        "route": "upstream",
        "model": "gen",
        "verifier_route": "upstream",
        "verifier_model": "judge",
        "outcome": "selected",
        "duration": 3.0,
        "standings": standings,
        "winner": standings[0].candidate if standings else None,
    }
    record = new_record(conversation=conversation, **defaults | fields)
    record.created = created or datetime.now(UTC)
    record.candidates = [
        CandidateRecord(
            index=index,
            model=record.model,
            state="complete",
            text=text,
            length=len(text),
            same_as=answers.index(text) if answers.index(text) < index else None,
            usage=Usage(100, 10),
            ended=1.0,
        )
        for index, text in enumerate(answers)
    ]
    record.answer_usage = sum((candidate.usage for candidate in record.candidates), Usage())
    record.verdicts = [_verdict(index, *given) for index, given in enumerate(verdicts)]
    return record


def passed_through(reason="disabled", **fields):
    return finished(
        Conversation(), (), outcome="passthrough", reason=reason, has_content=False, **fields
    )


def store(*records):
    with transaction.atomic():
        save_runs(records)
        note_sessions(records)
    return records[0]


def _verdict(index, a, b, reward_a, reward_b, stage="ring"):
    state, rewards = ("failed", ()) if reward_a is None else ("scored", (reward_a, reward_b))
    return VerdictRecord(index=index, candidates=(a, b), round=stage, state=state, rewards=rewards)
