"""Troubles of this process that must be seen even when the database cannot hold them."""

import logging

log = logging.getLogger(__name__)


class Problems:
    """One current message for each subject. Any thread may use it."""

    def __init__(self) -> None:
        self._current: dict[str, str] = {}

    def report(self, subject: str, message: str) -> None:
        if self._current.get(subject) != message:
            log.error("%s", message)
        self._current[subject] = message

    def resolve(self, subject: str) -> None:
        if self._current.pop(subject, None):
            log.info("Recovered: %s", subject)

    def has(self, subject: str) -> bool:
        return subject in self._current

    def messages(self) -> list[str]:
        return list(self._current.copy().values())
