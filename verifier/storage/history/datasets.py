"""Runs as data sets: rows for `lav eval`, and chosen and rejected pairs for training."""

from collections.abc import Callable, Iterator
from typing import Any

import msgspec

from verifier.core.runs.record import CandidateRecord, RunRecord
from verifier.core.wire.chat.conversation import chat_message
from verifier.core.wire.conversation import Conversation, Turn
from verifier.storage.measures.symptoms import answers_of

Json = dict[str, Any]
#: Gives a tool call's arguments the form that a file wants them in.
Arguments = Callable[[str], object]


def eval_rows(record: RunRecord) -> Iterator[Json]:
    """One row, in which the user's pick and its copies are the correct candidates."""
    answers = answers_of(record)
    candidates = [c for c in record.candidates if c.index in answers and (c.text or c.tool_calls)]
    pick = None if record.user_pick is None else answers.get(record.user_pick)
    correct = [answers[candidate.index] == pick for candidate in candidates]
    conversation = record.conversation
    if len(candidates) < 2 or not any(correct) or not conversation.turns:
        return
    is_plain = conversation == Conversation.of(conversation.task)
    yield {
        "id": record.id,
        "prompt": conversation.task if is_plain else _messages(conversation, str),
        **_tools(conversation),
        "candidates": [_answer(c, str) if c.tool_calls else c.text for c in candidates],
        "correct": correct,
    }


def preference_pairs(record: RunRecord) -> Iterator[Json]:
    """The user's pick against each other answer, or else the winner against each that it beat.

    The format is TRL's conversational one, with an explicit prompt. It has no place for images.
    """
    conversation, answers = record.conversation, answers_of(record)
    if not conversation.turns or any(turn.images for turn in conversation.turns):
        return
    distinct = sorted(set(answers.values()))
    if record.user_pick in answers:
        chosen = answers[record.user_pick]
        rejected = [i for i in distinct if i != chosen]
    elif record.outcome == "selected" and record.winner in answers:
        chosen, scores = answers[record.winner], record.scores
        # All rank below the winner, even a reply that a gate put there with a higher score.
        rejected = [
            i
            for i in distinct
            if scores[i] not in (None, scores[chosen]) or record.candidates[i].failed_checks
        ]
    else:
        return
    for index in rejected:
        yield {
            "prompt": _messages(conversation, _decoded),
            "chosen": [_answer(record.candidates[chosen], _decoded)],
            "rejected": [_answer(record.candidates[index], _decoded)],
            **_tools(conversation),
        }


def _messages(conversation: Conversation, arguments: Arguments) -> list[Json]:
    system = [Turn("system", conversation.system)] if conversation.system else []
    return [_message(turn, arguments) for turn in (*system, *conversation.turns)]


def _answer(candidate: CandidateRecord, arguments: Arguments) -> Json:
    return _message(Turn("assistant", candidate.text, tool_calls=candidate.tool_calls), arguments)


def _message(turn: Turn, arguments: Arguments) -> Json:
    message = chat_message(turn)
    for written, call in zip(message.get("tool_calls", ()), turn.tool_calls, strict=True):
        written["function"]["arguments"] = arguments(call.readable_arguments)
    return message


def _tools(conversation: Conversation) -> Json:
    functions = [
        msgspec.structs.asdict(tool) | {"parameters": _decoded(tool.parameters or "{}")}
        for tool in conversation.tools
    ]
    return {"tools": [{"type": "function", "function": f} for f in functions]} if functions else {}


def _decoded(text: str) -> object:
    try:
        return msgspec.json.decode(text)
    except (msgspec.DecodeError, RecursionError):
        return text
