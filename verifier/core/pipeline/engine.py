"""What tournaments share. A server has one engine, and so has each event loop of the library."""

from collections.abc import Iterable

from verifier.core.llm.client import LlmClient
from verifier.core.runs.record import RunRecord
from verifier.core.runs.run import Listener, Run
from verifier.core.verdicts.breaker import Breaker


class Engine:
    def __init__(self, llm: LlmClient, listeners: Iterable[Listener] = (), owner: str = "") -> None:
        """`listeners` get the events of every run. `owner` names this process on its records."""
        self.llm = llm
        self.breaker = Breaker()
        self.listeners = list(listeners)
        self._owner = owner

    def open_run(self, record: RunRecord, *listeners: Listener) -> Run:
        record.owner = self._owner
        return Run(record, [*self.listeners, *listeners])

    def forget_failures(self) -> None:
        """Call when the configuration changes, since the change may have fixed them."""
        self.breaker.reset()
        self.llm.quirks.reset()
