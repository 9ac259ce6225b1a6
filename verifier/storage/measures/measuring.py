"""Works out a finished run's figures: named numbers that add up over any set of runs."""

from bisect import bisect
from collections import defaultdict
from statistics import fmean

from verifier.core.runs.record import RunRecord
from verifier.core.tournament.adaptive import CLEAR_LEAD
from verifier.storage.measures.bills import token_figures
from verifier.storage.measures.symptoms import TIE, answers_of, symptoms_of

Figures = dict[str, float]

#: Where each band of margins ends, the last one aside.
MARGIN_BANDS = (0.05, CLEAR_LEAD, 0.25, 0.5)
#: The figures that are also summed over shadow runs alone.
_SHADOWED = ("runs", "picks", "differed", "differed by chance")


def figures_of(record: RunRecord) -> Figures:
    figures: Figures = {"runs": 1, record.outcome: 1} | token_figures(record)
    if record.outcome in ("fallback", "passthrough", "skipped"):
        figures[f"{record.outcome}:{record.reason}"] = 1
    if record.outcome not in ("passthrough", "skipped"):
        figures |= _pick(record) | _effort(record) | symptoms_of(record)
    if record.shadow:
        figures |= {f"shadow {name}": figures.get(name, 0) for name in _SHADOWED}
    return {name: value for name, value in figures.items() if value}


def lead_of(record: RunRecord) -> float | None:
    """How far the verifier's pick is ahead of the best other answer."""
    if record.outcome != "selected" or record.winner is None:
        return None
    rivals = rewards_of(record)
    reward = rivals.pop(answers_of(record).get(record.winner, record.winner), None)
    return max(0.0, reward - max(rivals.values())) if rivals and reward is not None else None


def rewards_of(record: RunRecord) -> dict[int, float]:
    """The reward of each distinct answer that was judged, on one scale for every schedule."""
    answers = answers_of(record)
    if record.settings.get("schedule") != "full":
        scores = ((standing.candidate, standing.score) for standing in record.standings)
        return {i: score for i, score in scores if score is not None and answers.get(i) == i}
    # The standings of `full` are chances of winning, which all lie near one half.
    given = defaultdict(list)
    for verdict in record.verdicts:
        for _slot, candidate, reward in verdict.slots:
            given[answers[candidate]].append(reward)
    return {answer: fmean(rewards) for answer, rewards in given.items()}


def _pick(record: RunRecord) -> Figures:
    answers = answers_of(record)
    if record.outcome != "selected" or record.winner not in answers or len(answers) < 2:
        return {}
    pick, first = answers[record.winner], answers.get(0)
    competing = {answer for i, answer in answers.items() if not record.candidates[i].failed_checks}
    figures: Figures = {
        "picks": 1,
        "identical": int(len(set(answers.values())) == 1),
        "differed": int(pick != first),
        "differed by chance": 1 - 1 / len(competing) if first in competing else 1.0,
        "first failed checks": int(bool(record.candidates[0].failed_checks)),
    }
    rewards = rewards_of(record)
    if pick != first and pick in rewards and first in rewards:
        margin = max(0.0, rewards[pick] - rewards[first])
        figures |= {"margin": margin, f"margin:{bisect(MARGIN_BANDS, margin + TIE)}": 1}
    return figures


def _effort(record: RunRecord) -> Figures:
    """Without LAV, the client would have waited for the first candidate alone."""
    figures: Figures = {}
    ends = [c.ended for c in record.candidates if c.state == "complete" and c.ended is not None]
    if record.outcome in ("selected", "fallback") and ends:
        wait = 0.0 if record.shadow else max(0.0, (record.duration or 0) - ends[0])
        figures[f"wait:{round(wait, 2 if wait < 1 else 1 if wait < 10 else 0)}"] = 1
    # A run that was cut short is no saving.
    cut_short = record.outcome != "selected" or record.stop in ("abandoned", "deadline")
    if record.full_calls and not cut_short:
        figures |= {"calls": record.verifier_calls, "full calls": record.full_calls}
    return figures
