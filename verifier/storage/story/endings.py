"""Reads only the ends of stored conversations, however long they are."""

from collections.abc import Sequence

import msgspec

from verifier.core.wire.conversation import Turn
from verifier.storage.history.models import Message, StoredRun
from verifier.storage.history.writing import chunks

#: Room for the results of one step's parallel calls. Each turn takes a query.
LONGEST_ENDING = 32

#: For each message, the one before it and its turn.
Messages = dict[str | None, tuple[str | None, Turn]]


def endings_of(runs: Sequence[StoredRun]) -> Messages:
    """The messages of each run's conversation, back to the agent's last reply."""
    messages: Messages = {}
    wanted: set[str | None] = {run.last_message_id for run in runs}
    for _ in range(LONGEST_ENDING):
        rows = [
            row
            for keys in chunks([key for key in wanted if key and key not in messages])
            for row in Message.objects.filter(pk__in=keys).values_list(
                "pk", "previous", "content__value"
            )
        ]
        found: Messages = {
            key: (previous, msgspec.convert(turn, Turn)) for key, previous, turn in rows
        }
        wanted = {previous for previous, turn in found.values() if turn.role != "assistant"}
        messages |= found
    return messages


def new_results(run: StoredRun, endings: Messages) -> dict[str, str]:
    """The tool results that this request brought, by the id of their call."""
    results, key = {}, run.last_message_id
    while key in endings and endings[key][1].role != "assistant":
        key, turn = endings[key]
        if turn.role == "tool":
            results[turn.tool_call_id] = turn.text
    return results
