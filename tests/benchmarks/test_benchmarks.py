"""The benchmarks' own instruments."""

import json
import random
from statistics import fmean

import pytest

from tests.benchmarks import accuracy
from tests.benchmarks.prefix_cache import PrefixCache
from tests.benchmarks.simulation import summarize
from tests.benchmarks.verifiers import ORDINARY, VERIFIERS, Task
from verifier.core.tournament.schedule import Rules


@pytest.mark.parametrize("verifier", VERIFIERS, ids=lambda verifier: verifier.name)
def test_the_chances_of_being_right_average_to_the_tasks_ease(verifier):
    rng = random.Random(0)
    chances = (verifier.candidate(0.3, rng)[1] for _ in range(4000))
    assert fmean(chances) == pytest.approx(0.3, abs=0.025)


def test_the_simulated_peer_asks_as_often_as_the_real_one():
    tasks = [Task(ORDINARY, 3, seed) for seed in range(300)]
    summary = summarize(accuracy.PeerSchedule, Rules(candidates=3), tasks)
    assert summary.calls == pytest.approx(9.3, abs=0.3)


def test_only_a_stored_prefix_is_cached():
    cache, text = PrefixCache(), "a" * 512 + "b" * 512
    blocks, tokens, uncached = cache.look_up(text)
    assert (tokens, uncached, cache.look_up(text)[2]) == (256, 256, 256)
    cache.store(blocks)
    assert [cache.look_up(t)[2] for t in (text, "a" * 1024, "c" + text[1:])] == [0, 128, 256]


def test_recorded_picks_are_replayed_as_candidates_not_slots(tmp_path, capsys):
    recorded = {"steady": [1, 1], "always slot A": [0, 1]}
    path = tmp_path / "pairs.jsonl"
    path.write_text(json.dumps({"correct": [False, True], "recorded": recorded}))
    accuracy.print_recorded(path)
    table = capsys.readouterr().out
    assert "| steady | 100.0% | 100.0% in 6.00 calls | 100.0% in 2.00 calls |" in table
    assert "| always slot A | 50.0% | 50.0% in 6.00 calls | 50.0% in 4.00 calls |" in table
