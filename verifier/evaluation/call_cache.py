"""What evaluations have paid for, so that none pays for it again."""

import asyncio
from collections.abc import Callable
from contextlib import suppress
from typing import TypeVar

import msgspec
from channels.db import database_sync_to_async
from django.db import IntegrityError

from verifier.core.failure import Failure
from verifier.core.wire.reply import Usage
from verifier.evaluation.models import Evaluation, PaidAnswer
from verifier.storage.batches.store import digest

T = TypeVar("T")


class CallCache:
    """`calls` and `usage` are what was really spent since it was opened."""

    def __init__(self, evaluation: Evaluation, stores_content: Callable[[], bool]) -> None:
        self.calls = 0
        self.usage = Usage()
        self.evaluation = evaluation
        self.stores_content = stores_content
        self._writes: set[asyncio.Task[None]] = set()

    def storable(self, failure: Failure | None) -> Failure | str:
        return (failure if self.stores_content() else failure.redacted()) if failure else ""

    async def recall(self, key: str, kind: type[T]) -> T | None:
        stored = await database_sync_to_async(self._read)(self._salted(key))
        return None if stored is None else msgspec.convert(stored, kind)

    def keep(self, row: int, key: str, value: object) -> None:
        """Written in a task of its own, which stopping the evaluation does not cancel."""
        answer = PaidAnswer(evaluation=self.evaluation, row=row, key=self._salted(key), value=value)
        task = asyncio.create_task(database_sync_to_async(self._write)(answer))
        self._writes.add(task)
        task.add_done_callback(self._writes.discard)

    async def settle(self) -> None:
        if self._writes:
            await asyncio.wait(self._writes)

    def _salted(self, key: str) -> str:
        return digest(self.evaluation.salt, key)

    def _read(self, key: str) -> object:
        answers = PaidAnswer.objects.filter(key=key).order_by("id")
        return answers.values_list("value", flat=True).first()

    def _write(self, answer: PaidAnswer) -> None:
        with suppress(IntegrityError):  # the evaluation has just been deleted
            answer.save()
