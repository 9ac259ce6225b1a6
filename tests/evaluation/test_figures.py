import json
import re

import pytest

from tests.evaluation.sets import WORKED, evaluate, pairs, row, save
from tests.support.provider import Answer, Refusal, judge_by_quality
from verifier.core.errors import InvalidRequest
from verifier.core.intervals import paired_interval

PREFERS_A = "<score_A>18</score_A><score_B>3</score_B>"
FULL = {"schedule": ["full"]}


def backwards(call):
    a, b = re.findall(r"quality=(\d+)", call.prompt)
    return Answer(f"<score_A>{b}</score_A><score_B>{a}</score_B>", input_tokens=10)


async def test_the_figures_of_a_set_worked_by_hand(runtime, provider):
    report = await evaluate(runtime, WORKED, settings=FULL)
    shares = [report[key] for key in ("pass_at_1", "selected", "longest", "oracle", "gain")]
    assert shares == pytest.approx([19 / 48, 2 / 4, 3 / 8, 3 / 4, 5 / 48])
    assert report["gain_interval"] == pytest.approx(paired_interval([1 / 2, -1 / 3, 0, 1 / 4]))
    assert report["majority"] is report["cost"] is None
    assert [result["picks"] for result in report["results"]] == [[0], [1], [0], [2]]
    assert [result["correct"] for result in report["results"]] == [r["correct"] for r in WORKED]
    assert report["calls"] == len(provider.calls)
    assert report["tokens"] == 120 * len(provider.calls)
    assert report["order_flips"] == report["failed_verdicts"] == report["fallbacks"] == 0


async def test_generated_candidates_are_checked_voted_on_and_priced(runtime, provider):
    texts = ["quality=19 so 42", "quality=9 so 41", "quality=8 so 41.0"]
    provider.candidates = [Answer(text, input_tokens=10, output_tokens=5) for text in texts]
    await save(runtime, prices={"gen": {"input": 1, "output": 2}, "j": {"input": 3, "output": 4}})
    rows = [{"prompt": "6 × 7?", "answer": 42}]
    report = await evaluate(runtime, rows, verifiers=["j"], settings=FULL)
    shares = [report[key] for key in ("pass_at_1", "selected", "majority", "oracle")]
    assert shares == pytest.approx([1 / 3, 1, 0, 1])
    verdicts = len(provider.verdict_calls)
    assert (report["calls"], report["verifier_calls"]) == (3 + verdicts, verdicts)
    assert report["cost"] == pytest.approx((3 * (10 + 5 * 2) + verdicts * (300 + 20 * 4)) / 1e6)


async def test_a_tied_vote_counts_as_a_draw_by_lot(runtime):
    candidates = ["It is 1", "So 1", "It is 2", "So 2", "3", "No idea", "Pass", "Sorry"]
    report = await evaluate(runtime, [{"prompt": "?", "candidates": candidates, "answer": "2"}])
    assert (report["pass_at_1"], report["majority"]) == (0.25, 0.5)


async def test_the_order_in_the_file_cannot_leak(runtime, provider):
    provider.verifier = PREFERS_A
    rows = pairs(40)
    mirrored = [{k: v if k == "prompt" else v[::-1] for k, v in r.items()} for r in rows]
    first, second = [await evaluate(runtime, r, settings=FULL) for r in (rows, mirrored)]
    reseeded = await evaluate(runtime, rows, settings=FULL, seed=1)
    picks = [[r["picks"][0] for r in report["results"]] for report in (first, second, reseeded)]
    assert picks[0] == [1 - pick for pick in picks[1]] != picks[2]
    assert 0.25 < first["selected"] == second["selected"] < 0.75
    assert first["order_flips"] == first["pairs_in_both_orders"] == 40


async def test_variants_judge_the_same_generated_candidates(runtime, provider):
    provider.verifier = lambda c: (backwards if c.body["model"] == "bad" else judge_by_quality)(c)
    rows = [{"prompt": f"Q{n}", "answer": "yes"} for n in range(8)]
    provider.candidates = lambda call: (
        "quality=18 yes" if call.body["model"] == "a" else "quality=5 no"
    )
    await save(runtime, candidateModels=["a", "b"], numCandidates=2)
    report = await evaluate(runtime, rows, verifiers=["bad", "good"])
    bad, good = report["variants"]
    assert len(provider.candidate_calls) == 16
    assert (bad["selected"], good["selected"], report["best"]) == (0, 1, 1)
    assert report["selected"] == 0
    assert bad["against_best_interval"][1] < 0 < good["gain_interval"][0]


async def test_of_equally_accurate_variants_the_cheaper_is_best(runtime):
    settings = {"schedule": ["full", "adaptive"], "criteria": ["general", "Be kind."]}
    report = await evaluate(runtime, pairs(2), settings=settings)
    assert [variant["label"] for variant in report["variants"]] == [
        "gen@upstream · general · full",
        "gen@upstream · general · adaptive",
        "gen@upstream · own criteria · full",
        "gen@upstream · own criteria · adaptive",
    ]
    assert report["best"] == 1


async def test_a_variant_that_never_gave_a_verdict_is_not_the_best(runtime, provider):
    provider.verifier = lambda call: "Hmm." if call.body["model"] == "mute" else backwards(call)
    report = await evaluate(runtime, pairs(8), verifiers=["mute", "bad"])
    mute, bad = report["variants"]
    assert (mute["selected"] > bad["selected"], report["best"]) == (True, 1)


async def test_unreadable_verdicts_are_counted_and_their_rows_still_scored(runtime, provider):
    provider.verifier = lambda call: "Hmm." if "Two" in call.prompt else judge_by_quality(call)
    report = await evaluate(runtime, WORKED, settings=FULL)
    unreadable = [call for call in provider.calls if "Two" in call.prompt]
    assert (report["rows"], report["fallbacks"], report["state"]) == (4, 1, "done")
    assert report["failed_verdicts"] == len(unreadable) / 2
    assert "score tags" in report["first_error"]
    assert report["results"][1]["outcomes"] == ["fallback"]


async def test_a_row_whose_candidates_failed_is_listed_and_not_scored(runtime, provider):
    provider.candidates = lambda call: Refusal(400, "Too long.") if "long" in call.prompt else "1"
    report = await evaluate(runtime, [{"prompt": p, "answer": 1} for p in ("short", "long")])
    [failed] = report["failed_rows"]
    assert (report["rows"], report["pass_at_1"], failed["line"]) == (1, 1, 2)
    assert "Too long." in failed["message"]


async def test_labels_never_reach_the_verifier(runtime, provider):
    await evaluate(runtime, [row("Q", ("a", 1, True), ("b", 2, False)) | {"answer": "zebra"}])
    assert provider.calls
    assert not any(b"zebra" in call.raw for call in provider.calls)


@pytest.mark.parametrize(
    ("options", "field"),
    [
        ({"settings": {"schedule": ["fast"]}}, "schedule"),
        ({"settings": {"storeContent": [True]}}, "storeContent"),
        ({"settings": {"repeats": range(1, 8), "pivots": [1, 2]}}, "compare"),
        ({"candidates": 1}, "numCandidates"),
        ({"seed": -1}, "seed"),
    ],
)
async def test_bad_options_are_named_before_anything_is_paid(runtime, provider, options, field):
    with pytest.raises(InvalidRequest) as refusal:
        await evaluate(runtime, [{"prompt": "Q", "answer": 1}], **options)
    assert (list(refusal.value.fields), provider.calls) == ([field], [])


async def test_group_is_a_variant_that_picks_alike_with_fewer_calls(runtime):
    rows = [row("Q", ("a", 3, False), ("b", 19, True), ("c", 9, False), ("d", 6, False))]
    report = await evaluate(runtime, rows, settings={"schedule": ["group", "full"]})
    group, full = report["variants"]
    assert (group["label"], group["selected"], full["selected"]) == ("gen@upstream · group", 1, 1)
    assert 0 < group["calls"] <= 2 < full["calls"]


async def test_steps_that_only_read_are_judged_like_any_other(runtime):
    def reading(name):
        arguments = json.dumps({"command": f"cat '{name}'"})
        return {"tool_calls": [{"id": "1", "function": {"name": "bash", "arguments": arguments}}]}

    step = {"candidates": [reading("quality=3"), reading("quality=19")], "correct": [False, True]}
    tools = [{"type": "function", "function": {"name": "bash"}}]
    report = await evaluate(runtime, [{"prompt": "Q", "tools": tools, **step}])
    assert (report["selected"], report["results"][0]["outcomes"]) == (1, ["selected"])
