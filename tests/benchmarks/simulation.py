"""Plays a real Schedule through a task, event by event, on a simulated clock."""

import heapq
from collections import Counter
from statistics import fmean
from typing import NamedTuple

from verifier.core.tournament.schedule import Match


class Played(NamedTuple):
    winner: int
    matches: list[Match]  # all that were started, cancelled or not
    wait: float  # after the slowest candidate


class Summary(NamedTuple):
    right: list[float]  # for each task, the chance that the pick is right
    calls: float
    wait: float


def play(schedule, arrivals, verdict):
    """`verdict(*candidates, repeat)` gives rewards (None for a failure) and a duration."""
    events = [(at, 0, candidate, None) for candidate, at in enumerate(arrivals)]
    heapq.heapify(events)
    matches, repeats, to_come = [], Counter(), len(arrivals)
    while schedule.stop is None:
        now, is_verdict, index, rewards = heapq.heappop(events)
        if is_verdict:
            schedule.record(matches[index], rewards)
        else:
            together = [index]
            while events and events[0][:2] == (now, 0):
                together.append(heapq.heappop(events)[2])
            schedule.enter({candidate: str(candidate) for candidate in together})
            to_come -= len(together)
            if not to_come:
                schedule.close()
        for match in schedule.next_matches():
            rewards, duration = verdict(*match.candidates, repeats[match.candidates])
            repeats[match.candidates] += 1
            matches.append(match)
            heapq.heappush(events, (now + duration, 1, match.id, rewards))
    return Played(schedule.standings()[0].candidate, matches, now - max(arrivals))


def summarize(make_schedule, rules, tasks):
    games = [play(make_schedule(rules), task.arrivals, task.verdict) for task in tasks]
    return Summary(
        [task.chances[game.winner] for task, game in zip(tasks, games, strict=True)],
        fmean(len(game.matches) for game in games),
        fmean(game.wait for game in games),
    )
