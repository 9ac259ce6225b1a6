"""What one run's verdicts say about the verifier itself.

The adaptive schedule fills slots by arrival, and asks again only where a race is close, so shares
over all verdicts would mislead. Only the ring and the groups are planned before any verdict is
heard.
"""

from collections import Counter, defaultdict
from collections.abc import Mapping, Sequence
from itertools import combinations
from statistics import fmean
from typing import NamedTuple

from verifier.core.runs.record import RunRecord

#: One answer counts as longer than another when it is at least this many times as long.
LONGER = 1.1
#: Rewards that are closer than this are a tie, whatever the last bits of a sum say.
TIE = 1e-6


class Heard(NamedTuple):
    """Two candidates of a readable verdict. `lead` is the reward of `a` less that of `b`."""

    a: int
    b: int
    lead: float
    in_ring: bool


def answers_of(record: RunRecord) -> dict[int, int]:
    """Each complete candidate, with the earliest one that gave the same answer."""
    return {
        candidate.index: candidate.index if candidate.same_as is None else candidate.same_as
        for candidate in record.candidates
        if candidate.state == "complete"
    }


def symptoms_of(record: RunRecord) -> dict[str, float]:
    """The figures that `verifier.web.insights.health` reads."""
    heard = [
        Heard(a, b, lead, verdict.round == "ring")
        for verdict in record.verdicts
        for (a, b), lead in verdict.leads.items()
    ]
    ended = [verdict for verdict in record.verdicts if verdict.state in ("scored", "failed")]
    planned, rematches = _flips(heard, answers_of(record))
    symptoms = {
        **_tally("unreadable", [verdict.state == "failed" for verdict in ended]),
        **_tally("flips", planned),
        **_tally("rematches", rematches),
    }
    ring = [verdict for verdict in heard if verdict.in_ring]
    if ring and Counter(v.a for v in ring) == Counter(v.b for v in ring):
        # Each candidate sat as often in one slot as in the other, so their merits cancel out of
        # the mean lead, and the slots cancel out of each candidate's own.
        symptoms |= _biases(fmean(verdict.lead for verdict in ring), ring, record)
    elif groups := [v for v in record.verdicts if v.round == "group" and v.rewards]:
        # A group's order is random, so merits and slots cancel out only over many runs.
        lead = fmean(group.rewards[0] - fmean(group.rewards[1:]) for group in groups)
        pairs = [Heard(a, b, gap, False) for v in groups for (a, b), gap in v.leads.items()]
        symptoms |= _biases(lead, pairs, record)
    elif record.is_pointwise:
        scores = [(c, reward) for verdict in record.verdicts for _, c, reward in verdict.slots]
        pairs = [Heard(a, b, x - y, False) for (a, x), (b, y) in combinations(scores, 2)]
        symptoms |= _tally("longer", _longer_won(pairs, record))
    return symptoms


def _biases(slot_lead: float, heard: Sequence[Heard], record: RunRecord) -> dict[str, float]:
    slot = {"slot": slot_lead, "slot squared": slot_lead**2, "slot runs": 1}
    return slot | _tally("longer", _longer_won(heard, record))


def _tally(name: str, cases: Sequence[bool]) -> dict[str, float]:
    return {name: sum(cases), f"{name} of": len(cases), f"{name} runs": 1} if cases else {}


def _flips(heard: Sequence[Heard], answers: Mapping[int, int]) -> tuple[list[bool], list[bool]]:
    """For each pair heard in both orders, whether the same slot won both times.

    Pairs whose two orders were planned together come first, and the rematches second.
    """
    first: dict[tuple[int, int], Heard] = {}
    for verdict in heard:
        first.setdefault((verdict.a, verdict.b), verdict)
    planned: list[bool] = []
    rematches: list[bool] = []
    for (a, b), one in first.items():
        if a < b and (other := first.get((b, a))) and answers.get(a) != answers.get(b):
            flipped = min(one.lead, other.lead) > TIE or max(one.lead, other.lead) < -TIE
            (planned if one.in_ring and other.in_ring else rematches).append(flipped)
    return planned, rematches


def _longer_won(heard: Sequence[Heard], record: RunRecord) -> list[bool]:
    """For each two candidates of clearly different length that did not tie."""
    leads = defaultdict(list)
    for verdict in heard:
        leads[verdict.a].append(verdict.lead)
        leads[verdict.b].append(-verdict.lead)
    by_length = sorted((record.candidates[i].length, fmean(own)) for i, own in leads.items())
    return [
        longer_lead > shorter_lead
        for (shorter, shorter_lead), (longer, longer_lead) in combinations(by_length, 2)
        if longer > shorter * LONGER and abs(longer_lead - shorter_lead) > TIE
    ]
