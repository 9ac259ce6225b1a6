from itertools import combinations
from statistics import fmean

import pytest

from tests.evaluation.sets import evaluate, row, save

RANKED = [("best", 20, False), ("good", 15, True), ("fair", 10, False), ("poor", 3, True)]


async def test_each_point_is_the_mean_over_all_subsets_of_that_size(runtime):
    report = await evaluate(runtime, [row("Q", *RANKED)], settings={"schedule": ["full"]})
    for point in report["by_n"]:
        subsets = list(combinations([right for *_, right in RANKED], point["n"]))
        assert point["selected"] == pytest.approx(fmean(subset[0] for subset in subsets))
        assert point["oracle"] == pytest.approx(fmean(map(any, subsets)))
    assert [point["n"] for point in report["by_n"]] == [1, 2, 3, 4]


async def test_it_runs_from_one_answer_to_what_was_measured_on_one_set_of_samples(
    runtime, provider
):
    await save(runtime, prices={"gen": {"input": 1, "output": 2}})
    provider.candidates = ["quality=18 so 7", "quality=5 so 2", "No idea."]
    report = await evaluate(runtime, [{"prompt": "Q", "answer": 7}])
    one, _two, three = report["by_n"]
    assert len(provider.candidate_calls) == 3
    assert (one["selected"], one["tokens"]) == (pytest.approx(report["pass_at_1"]), 120)
    assert [three[key] for key in ("selected", "tokens", "cost")] == pytest.approx(
        [report[key] for key in ("selected", "tokens", "cost")]
    )
    assert (report["without_answer"], report["candidates"]) == (1, 3)
