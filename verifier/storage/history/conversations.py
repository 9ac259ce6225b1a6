"""Stores conversations so that an agent's 200 turns take the room of one conversation."""

from collections import Counter
from collections.abc import Collection, Iterable, Sequence
from typing import Any, NamedTuple

import msgspec
from django.db import connection
from django.db.models import Exists, OuterRef
from django.db.models.functions import Length
from msgspec.structs import replace

from verifier.core.wire.conversation import Conversation, Tool, Turn
from verifier.storage.history.contents import digest_of, store_contents
from verifier.storage.history.models import Attachment, Content, Message, StoredRun
from verifier.storage.history.writing import chunks, insert, placeholders

_HOLDERS = (
    (Message, "content"),
    (Attachment, "image"),
    (StoredRun, "system"),
    (StoredRun, "tools"),
)


class ConversationKeys(NamedTuple):
    system_id: str | None = None
    tools_id: str | None = None
    last_message_id: str | None = None


class ConversationWriter:
    """Collects conversations, then stores the parts that are new in a few queries."""

    def __init__(self) -> None:
        self._contents: dict[str, object] = {}
        self._messages: dict[str, tuple[str | None, str]] = {}
        self._attachments: set[tuple[str, str]] = set()
        self._loose: set[str] = set()  # the contents that are not turns

    def add(self, conversation: Conversation) -> ConversationKeys:
        last = None
        for turn in conversation.turns:
            images = tuple(map(self._loose_content, turn.images))
            content = self._content(replace(turn, images=images) if images else turn)
            self._attachments.update((content, image) for image in images)
            previous, last = last, digest_of([last, content])
            self._messages[last] = (previous, content)
        system = self._loose_content(conversation.system) if conversation.system else None
        tools = self._loose_content(conversation.tools) if conversation.tools else None
        return ConversationKeys(system, tools, last)

    def save(self) -> None:
        """Call under `lock_history`."""
        new = {digest: self._messages[digest] for digest in _absent(Message, self._messages)}
        # A message that is already stored has its content too.
        needed = self._loose | {content for _, content in new.values()}
        store_contents({key: self._contents[key] for key in _absent(Content, needed)})
        insert(
            Message,
            [{"digest": key, "previous_id": p, "content_id": c} for key, (p, c) in new.items()],
        )
        attachments = [{"turn_id": t, "image_id": i} for t, i in self._attachments if t in needed]
        insert(Attachment, attachments, existing="keep")

    def _content(self, value: object) -> str:
        digest = digest_of(value)
        self._contents[digest] = value
        return digest

    def _loose_content(self, value: object) -> str:
        digest = self._content(value)
        self._loose.add(digest)
        return digest


def load_conversations(wanted: Sequence[ConversationKeys]) -> list[Conversation]:
    """What they share is read once. One that is deleted meanwhile comes back with parts missing."""
    messages = messages_up_to(_last_messages(wanted))
    loose = _systems_and_tools(wanted)
    loose.update(image for _, turn in messages.values() for image in turn.images)
    values: dict[str | None, Any] = {}
    for chunk in chunks(list(loose)):
        values.update(Content.objects.filter(pk__in=chunk).values_list("pk", "value"))

    def turns_up_to(last: str | None) -> tuple[Turn, ...]:
        turns = []
        while last in messages:
            last, turn = messages[last]
            images = tuple(values[key] for key in turn.images if key in values)
            turns.append(replace(turn, images=images))
        return tuple(reversed(turns))

    return [
        Conversation(
            turns=turns_up_to(keys.last_message_id),
            system=values.get(keys.system_id, ""),
            tools=msgspec.convert(values.get(keys.tools_id, []), tuple[Tool, ...]),
        )
        for keys in wanted
    ]


def conversations_size(wanted: Collection[ConversationKeys]) -> int:
    """How many characters they hold together, images included."""
    turns = _along_lines(
        _last_messages(wanted),
        """(SELECT length(value) FROM verifier_content WHERE digest = content_id),
        (SELECT sum(length(value)) FROM verifier_attachment
         JOIN verifier_content ON digest = image_id WHERE turn_id = content_id)""",
    )
    loose = Content.objects.filter(pk__in=_systems_and_tools(wanted)).values_list(Length("value"))
    return sum(size or 0 for row in (*turns, *loose) for size in row)


def release_conversations(released: Collection[ConversationKeys]) -> None:
    """Deletes the parts of these conversations that no run holds. Call under `lock_history`."""
    contents = _systems_and_tools(released)
    for ends in chunks(list(_last_messages(released))):
        unheld = _unheld_messages(ends)
        for messages in chunks(list(unheld)):
            Message.objects.filter(pk__in=messages).delete()
        contents.update(unheld.values())
    while contents:  # a turn that goes may free its images
        contents = {image for chunk in chunks(list(contents)) for image in _delete_unheld(chunk)}


def _last_messages(conversations: Iterable[ConversationKeys]) -> set[str]:
    return {keys.last_message_id for keys in conversations if keys.last_message_id}


def _systems_and_tools(conversations: Iterable[ConversationKeys]) -> set[str]:
    return {key for keys in conversations for key in (keys.system_id, keys.tools_id) if key}


def _absent(model: type[Content | Message], digests: Iterable[str]) -> set[str]:
    absent = set(digests)
    for chunk in chunks(list(absent)):
        absent.difference_update(model.objects.filter(pk__in=chunk).values_list("pk", flat=True))
    return absent


def _along_lines(ends: Collection[str], columns: str) -> list[Any]:
    """A row of these columns for each message that leads to one of `ends`, or is one."""
    if not ends:
        return []
    with connection.cursor() as cursor:
        cursor.execute(
            f"""
            WITH RECURSIVE line(digest, previous_id, content_id) AS (
                SELECT digest, previous_id, content_id FROM verifier_message
                WHERE digest IN ({placeholders(len(ends))})
                UNION
                SELECT message.digest, message.previous_id, message.content_id
                FROM verifier_message AS message JOIN line ON message.digest = line.previous_id
            )
            SELECT {columns} FROM line
            """,
            list(ends),
        )
        return list(cursor.fetchall())


def messages_up_to(ends: Collection[str]) -> dict[str | None, tuple[str | None, Turn]]:
    """For each message, the one before it and its turn, which has digests for its images."""
    rows = _along_lines(
        ends, "digest, previous_id, (SELECT value FROM verifier_content WHERE digest = content_id)"
    )
    return {key: (before, msgspec.json.decode(value, type=Turn)) for key, before, value in rows}


def _unheld_messages(ends: Collection[str]) -> dict[str, str]:
    """The messages up to `ends` that lead to no run, each with its content."""
    rows = _along_lines(
        ends,
        """digest, previous_id, content_id,
        EXISTS(SELECT 1 FROM verifier_run WHERE last_message_id = line.digest),
        (SELECT count(*) FROM verifier_message WHERE previous_id = line.digest)""",
    )
    previous = {digest: before for digest, before, *_ in rows}
    branches_seen = Counter(previous.values())
    unheld = {digest: content for digest, _, content, *_ in rows}
    for digest, _, _, ends_a_run, branches in rows:
        if ends_a_run or branches > branches_seen[digest]:
            while unheld.pop(digest, None):
                digest = previous[digest]
    return unheld


def _delete_unheld(digests: Collection[str]) -> list[str]:
    """Deletes those of these contents that nothing holds. Returns the images that they held."""
    contents = Content.objects.filter(pk__in=digests)
    for model, field in _HOLDERS:
        contents = contents.exclude(Exists(model.objects.filter(**{field: OuterRef("pk")})))
    unheld = list(contents.values_list("pk", flat=True))
    attachments = Attachment.objects.filter(turn__in=unheld)
    images = list(attachments.values_list("image", flat=True))
    attachments.delete()
    Content.objects.filter(pk__in=unheld).delete()
    return images
