"""Caches the verdicts of one tournament, and bills it as if there were no cache.

Otherwise a variant would look cheap and quick only because another had asked first.
"""

import time
from dataclasses import dataclass, field

from msgspec import Struct
from msgspec.structs import astuple

from verifier.core.failure import Failure
from verifier.core.runs import events
from verifier.core.runs.record import RunRecord, VerdictRecord
from verifier.core.verdicts.asking import CachedVerdict
from verifier.core.verdicts.reading import UnreadableVerdict
from verifier.core.wire.reply import Reply, Usage
from verifier.evaluation.call_cache import CallCache
from verifier.evaluation.results import Trial, count_flips, ranking_of


class Bill(Struct, frozen=True):
    calls: int
    usage: Usage
    seconds: float


class Receipt(Struct, frozen=True):
    """Unreadable verdicts are kept too. Asking until one reads would flatter the verifier."""

    verdict: CachedVerdict | None
    error: Failure | str  # 0.1.0 stored text
    bill: Bill


@dataclass
class _Request:
    key: str
    clock: float  # how long the tournament had taken when this was asked for
    began: float = field(default_factory=time.monotonic)
    verdict: CachedVerdict | None = None
    recalled: Bill | None = None
    answered: bool = False


class Meter:
    """The job's cache and one of its listeners."""

    def __init__(self, cache: CallCache, row: int) -> None:
        self._cache = cache
        self._row = row
        self._requests: dict[int | None, _Request] = {}
        self._bills: dict[int, Bill] = {}
        self._unanswered: list[VerdictRecord] = []
        self._clock = 0.0

    async def get(self, index: int, key: str) -> CachedVerdict | None:
        request = self._requests[index] = _Request(key, self._clock)
        receipt = await self._cache.recall(key, Receipt)
        if receipt is None:
            return None
        request.recalled = receipt.bill
        if receipt.verdict is None:
            if isinstance(receipt.error, str):
                raise UnreadableVerdict(detail=receipt.error)
            raise UnreadableVerdict.of(receipt.error)
        return receipt.verdict

    async def put(self, index: int, key: str, verdict: CachedVerdict) -> None:
        if not self._cache.stores_content():
            verdict = CachedVerdict(verdict.rewards, Reply(usage=verdict.reply.usage))
        self._requests[index].verdict = verdict

    def on_event(self, record: RunRecord, event: events.Event) -> None:
        requests = self._requests
        match event:
            case events.VerifierCalled(verdict=index):
                requests[index].answered = False
                self._cache.calls += 1
            case events.VerifierAnswered(reply=reply, verdict=index):
                requests[index].answered = True
                self._cache.usage += reply.usage
            case events.VerdictScored(index=index) | events.VerdictFailed(index=index):
                if index in requests:  # else it failed before it had a prompt
                    self._close(requests[index], record.verdicts[index])

    def trial(self, record: RunRecord) -> Trial:
        assert record.winner is not None
        bills = self._bills.values()
        usage = sum((bill.usage for bill in bills), Usage())
        # Providers charge for a cancelled call without saying how much, so it counts as the mean.
        cancelled = [verdict for verdict in record.verdicts if verdict.index not in self._bills]
        scale = len(record.verdicts) / len(bills) if bills else 0
        failures = [verdict.failure for verdict in record.verdicts if verdict.failure]
        # A group that was refused as too long would be refused again, and pairs took its place.
        fell_back = any(verdict.is_pair for verdict in record.verdicts)
        pairs, flips = count_flips(record.verdicts)
        return Trial(
            run=record.id,
            outcome=record.outcome,
            winner=record.winner,
            ranking=ranking_of(record),
            hit_deadline=record.stop == "deadline",
            error=self._cache.storable(failures[0] if failures else record.failure),
            verdicts=sum(verdict.state == "scored" for verdict in record.verdicts),
            failed_verdicts=len(failures),
            unanswered=sum(verdict.is_pair or not fell_back for verdict in self._unanswered),
            pairs_in_both_orders=pairs,
            order_flips=flips,
            calls=sum(bill.calls for bill in bills) + sum(max(v.calls, 1) for v in cancelled),
            usage=Usage(*(round(n * scale) for n in astuple(usage))),
            seconds=round(max(self._clock, record.duration or 0), 3),
        )

    def _close(self, request: _Request, verdict: VerdictRecord) -> None:
        spent = Bill(verdict.calls, verdict.usage, round(time.monotonic() - request.began, 3))
        bill = self._bills[verdict.index] = request.recalled or spent
        self._clock = max(self._clock, request.clock + bill.seconds)
        if request.answered:
            receipt = Receipt(request.verdict, self._cache.storable(verdict.failure), bill)
            self._cache.keep(self._row, request.key, receipt)
        elif not request.recalled:
            self._unanswered.append(verdict)
