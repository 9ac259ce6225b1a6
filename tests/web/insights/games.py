"""Runs in which a real schedule met a simulated verifier."""

from tests.benchmarks.simulation import play
from tests.storage.history.records import finished
from verifier.core.tournament.full import call_range
from verifier.core.tournament.schedule import Rules
from verifier.core.tournament.schedules import SCHEDULES


def played(task, answers, schedule="adaptive", **fields):
    rules = Rules(candidates=len(answers), deterministic=task.verifier.deterministic)
    game, heard = SCHEDULES[schedule](rules), []
    record_verdict = game.record

    def note(match, rewards):
        heard.append((*match.candidates, *rewards, match.round))
        record_verdict(match, rewards)

    game.record = note
    result = play(game, task.arrivals, task.verdict)
    record = finished(
        answers=answers,
        verdicts=heard,
        standings=game.standings(),
        winner=result.winner,
        stop=game.stop,
        settings={"schedule": schedule},
        verifier_calls=len(result.matches),
        full_calls=call_range(rules, len(answers))[0],
        duration=max(task.arrivals) + result.wait,
        **fields,
    )
    for candidate, arrival in zip(record.candidates, task.arrivals, strict=True):
        candidate.ended = arrival
    return record
