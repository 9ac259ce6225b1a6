"""Works out a finished run's figures: named numbers that add up over any set of runs."""

from bisect import bisect
from collections import defaultdict
from statistics import fmean

from verifier.core.runs.record import RunRecord
from verifier.core.tournament.adaptive import CLEAR_LEAD
from verifier.core.wire.reply import Usage
from verifier.storage.measures.symptoms import TIE, answers_of, symptoms_of

Figures = dict[str, float]

#: Where each band of margins ends, the last one aside.
MARGIN_BANDS = (0.05, CLEAR_LEAD, 0.25, 0.5)


def figures_of(record: RunRecord) -> Figures:
    figures: Figures = {"runs": 1, record.outcome: 1}
    if record.outcome in ("fallback", "passthrough"):
        figures[f"{record.outcome}:{record.reason}"] = 1
    if record.outcome != "passthrough":
        figures |= _pick(record) | _effort(record) | _tokens(record) | symptoms_of(record)
    return {name: value for name, value in figures.items() if value}


def lead_of(record: RunRecord) -> float | None:
    """How far the verifier's pick is ahead of the best other answer."""
    if record.outcome != "selected" or record.winner is None:
        return None
    rivals = rewards_of(record)
    reward = rivals.pop(answers_of(record).get(record.winner, record.winner), None)
    return max(0.0, reward - max(rivals.values())) if rivals and reward is not None else None


def rewards_of(record: RunRecord) -> dict[int, float]:
    """The reward of each distinct answer that was judged, on one scale for both schedules."""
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
    pick, first, distinct = answers[record.winner], answers.get(0), len(set(answers.values()))
    figures: Figures = {
        "picks": 1,
        "identical": int(distinct == 1),
        "differed": int(pick != first),
        "differed by chance": 1.0 if first is None else 1 - 1 / distinct,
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
        wait = max(0.0, (record.duration or 0) - ends[0])
        figures[f"wait:{round(wait, 2 if wait < 1 else 1 if wait < 10 else 0)}"] = 1
    # A run that fell back was cut short, which is no saving.
    if record.outcome == "selected" and record.full_calls:
        figures |= {"calls": record.verifier_calls, "full calls": record.full_calls}
    return figures


def _tokens(record: RunRecord) -> Figures:
    """By model, since prices may be entered or changed later."""
    spent = [
        ("extra" if candidate.index else "first", record.route, candidate.model, candidate.usage)
        for candidate in record.candidates
    ]
    spent.append(("verifier", record.verifier_route, record.verifier_model, record.verifier_usage))
    tokens: Figures = defaultdict(int)
    for role, route, model, usage in spent:
        for part in Usage.__struct_fields__:
            tokens[f"tokens:{part} {role} {route} {model}"] += getattr(usage, part)
    return tokens
