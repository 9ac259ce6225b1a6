"""The pivot tournament, played only while its result is open."""

import random
from collections import Counter
from collections.abc import Mapping, Sequence

from verifier.core.tournament.entrants import Entrants
from verifier.core.tournament.estimates import Estimates
from verifier.core.tournament.full import call_range
from verifier.core.tournament.schedule import (
    Match,
    Results,
    Rewards,
    Round,
    Rules,
    Schedule,
    Standing,
    Stop,
)

#: Judging stops when taking the leader is expected to lose less reward than this. Each verdict
#: after the ring adds as much again, since a race that stays close is one between near equals.
TOLERANCE = 0.004
#: With a loss below this, not even a verdict that is under way is worth the wait.
NEGLIGIBLE = 0.001
#: A lead of at least this much is called clear: two steps of the 20-point scale.
CLEAR_LEAD = 0.1
CALLS_PER_ENTRY = 3
#: The verifier is given up on when its failures outnumber its readable verdicts by this many.
FAILURE_LIMIT = 3


def call_limit(rules: Rules, entries: int) -> int:
    fewest_of_full, _ = call_range(rules, entries)
    if rules.deterministic:
        return fewest_of_full
    return min(fewest_of_full, CALLS_PER_ENTRY * entries, entries * (entries - 1) * rules.repeats)


class AdaptiveSchedule(Schedule):
    def __init__(self, rules: Rules) -> None:
        super().__init__(rules)
        self._random = random.Random(rules.seed)
        self._clockwise = self._random.random() < 0.5
        self._orders = 2 if rules.deterministic else 1  # in which a pair is asked at once
        self._entrants = Entrants()
        self._estimates = Estimates(choices=rules.deterministic)
        self._entries: list[int] = []  # distinct answers, in ring order
        self._ring: list[tuple[int, int]] = []  # pairs still to start
        self._pivots: list[int] = []
        self._closed = False
        self._fresh: list[Match] = []
        self._running: dict[int, Match] = {}
        self._asked: Counter[tuple[int, ...]] = Counter()
        self._heard: list[Match] = []
        self._failed: list[tuple[int, ...]] = []
        self._verdicts: Counter[int] = Counter()  # readable ones, by entry

    @staticmethod
    def most_calls(rules: Rules) -> int:
        return call_limit(rules, rules.candidates)

    def enter(self, fingerprints: Mapping[int, str], results: Results = None) -> None:
        arrivals = self._entrants.add(fingerprints, results)
        for entry in arrivals:
            self._estimates.add(entry)
        self._admit(arrivals)
        for entry in self._entries:
            self._estimates.agree(entry, self._entrants.support(entry))
        self._advance()

    def close(self) -> None:
        if self._closed:
            return
        self._closed = True
        self.stop = self._entrants.walkover()
        if self.stop is None:
            self._open()
            self._advance()

    def next_matches(self) -> list[Match]:
        if self.stop:
            return []
        fresh, self._fresh = self._fresh, []
        return fresh

    def record(self, match: Match, rewards: Rewards | None) -> None:
        self.stop = None
        del self._running[match.id]
        if rewards is None:
            self._failed.append(match.candidates)
        else:
            self._estimates.observe(match.candidates, rewards)
            self._verdicts.update(match.candidates)
            self._heard.append(match)
        self._advance()

    def standings(self) -> list[Standing]:
        rows = [self._standing(*item) for item in self._entrants.original.items()]
        return self._entrants.ranked(rows, tie_order=self._leaders())

    def _standing(self, candidate: int, entry: int) -> Standing:
        if not self._verdicts[entry]:
            return Standing(candidate, None, pivot=candidate in self._pivots)
        score = min(1.0, max(0.0, self._estimates.reward(entry)))
        error = self._estimates.standard_error(entry)
        return Standing(candidate, score, self._verdicts[entry], error, candidate in self._pivots)

    def _leaders(self) -> list[int]:
        def rank(entry: int) -> tuple[bool, float, int]:
            lowest = min(self._entrants.copies(entry))
            return not self._verdicts[entry], -self._estimates.reward(entry), lowest

        return sorted(self._entries, key=rank)

    def _admit(self, arrivals: list[int]) -> None:
        self._random.shuffle(arrivals)
        for entry in arrivals:
            if self._entries:
                self._link(self._entries[-1], entry)
            self._entries.append(entry)

    def _open(self) -> None:
        """Plans what has to wait for the last entry."""
        self._close_ring(self._entries)

    def _link(self, earlier: int, later: int) -> None:
        self._ring.append((earlier, later) if self._clockwise else (later, earlier))

    def _close_ring(self, entries: Sequence[int]) -> None:
        # Judging each pair in both orders already puts every entry in both slots.
        if not self._rules.deterministic:
            self._link(entries[-1], entries[0])

    def _advance(self) -> None:
        verifier_works = len(self._failed) < FAILURE_LIMIT + len(self._heard)
        if verifier_works:
            for a, b in self._ring:
                self._start(a, b, "ring")
            self._ring.clear()
        if not self._closed or self._must_wait():
            return
        leader, *rivals = leaders = self._leaders()
        tolerance = self._tolerance()
        threats = {
            rival: loss
            for rival in rivals
            if (loss := self._expected_loss(leader, rival)) >= tolerance
        }
        if not threats:
            self.stop = self._settled(leader, rivals[0])
            return
        self._pivots = self._pivots or leaders[: self._rules.pivots]
        while verifier_works and self._has_room() and (pair := self._next_pair(leader, threats)):
            self._start(*pair, "pivot")
        if not self._running:
            unjudged = not all(self._verdicts[entry] for entry in leaders)
            failing = len(self._failed) >= len(self._heard)
            self.stop = "abandoned" if unjudged or failing else "exhausted"

    def _tolerance(self) -> float:
        pairs = len(self._heard) // self._orders
        return TOLERANCE * max(1, pairs - len(self._entries) + 2)

    def _settled(self, leader: int, second: int) -> Stop | None:
        # Wait for the leader's other ring verdict: it is already paid for, and the lead may rest
        # on one wrong verdict.
        waiting = any(m.round == "ring" and leader in m.candidates for m in self._running.values())
        if waiting and self._expected_loss(leader, second) >= NEGLIGIBLE:
            return None
        lead = self._estimates.reward(leader) - self._estimates.reward(second)
        return "clear_lead" if lead >= CLEAR_LEAD else "equally_good"

    def _must_wait(self) -> bool:
        """Whether a verdict that is under way has to be heard, whatever the estimates say."""
        if self._rules.deterministic:
            return bool(self._running)
        return any(
            not all(self._verdicts[entry] for entry in match.candidates)
            or (match.round == "ring" and len(self._entries) == 2)
            for match in self._running.values()
        )

    def _expected_loss(self, leader: int, rival: int) -> float:
        return self._estimates.expected_loss(leader, rival) if self._verdicts[rival] else 1.0

    def _at_once(self) -> int:
        """One verdict runs for each pivot. A deterministic verifier hears one pair at a time."""
        return 1 if self._rules.deterministic else len(self._pivots)

    def _has_room(self) -> bool:
        limit = call_limit(self._rules, len(self._entries))
        return len(self._running) < self._at_once() and self._asked.total() + self._orders <= limit

    def _next_pair(self, leader: int, threats: dict[int, float]) -> tuple[int, int] | None:
        """The leader and its most dangerous rival, in the order that evens out slot A."""
        running = [set(match.candidates) for match in self._running.values()]
        cap = 1 if self._rules.deterministic else self._rules.repeats
        for rival in sorted(threats, key=lambda r: -threats[r] / (1 + running.count({leader, r}))):
            if leader in self._pivots or rival in self._pivots:
                for pair in sorted([(rival, leader), (leader, rival)], key=self._wear):
                    if self._asked[pair] < cap and pair not in self._failed:
                        return pair
        return None

    def _wear(self, pair: tuple[int, int]) -> tuple[int, int]:
        """How often this order was asked, and how often its first entry has had slot A."""
        return self._asked[pair], sum(n for shown, n in self._asked.items() if shown[0] == pair[0])

    def _start(self, a: int, b: int, stage: Round) -> None:
        for pair in [(a, b), (b, a)][: self._orders]:
            self._issue(pair, stage)

    def _issue(self, entries: tuple[int, ...], stage: Round) -> None:
        match = Match(self._asked.total(), entries, stage)
        self._asked[entries] += 1
        self._running[match.id] = match
        self._fresh.append(match)
