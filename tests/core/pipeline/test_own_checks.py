import asyncio
import sys
import threading

import pytest
from aiohttp import web
from channels.db import database_sync_to_async

from tests.core.pipeline.test_selection import job_for
from verifier.core.checks.own import function_checks
from verifier.core.errors import InvalidRequest
from verifier.core.pipeline.selection import select
from verifier.core.wire.reply import Reply

TEXTS = ["a quality=3", "bb quality=18", "ccc quality=9"]


async def run_with(runtime, *functions, asks_verifier=True, **overrides):
    job = job_for(runtime, candidates=[Reply(text) for text in TEXTS], **overrides)
    job.checks, job.asks_verifier = function_checks(functions), asks_verifier
    return await select(runtime.engine, job)


async def test_a_vetoed_candidate_does_not_compete(runtime):
    run = await run_with(runtime, lambda _, text: {"pass": "bb" not in text, "reason": "2 failed"})
    assert (run.outcome, run.ranking, run.scores[1]) == ("selected", [2, 0, 1], None)
    assert str(run.candidates[1].failed_checks[0]) == "Your check rejected it: 2 failed"


async def test_scores_rank_the_candidates_with_no_verifier(runtime, provider):
    async def length(prompt, text):
        return -text.index(" ") + len(prompt)

    run = await run_with(runtime, length, lambda _, text: True)
    assert (run.stop, run.ranking, run.scores) == ("check_scores", [0, 1, 2], [5, 4, 3])
    assert (run.outcome, provider.calls) == ("selected", [])


async def test_the_verifier_settles_a_tie_for_the_top_score(runtime):
    run = await run_with(runtime, lambda _, text: 0 if "bb" in text else 1)
    assert run.ranking == [2, 0, 1]


@pytest.mark.parametrize(
    "fault",
    [lambda: 1 / 0, sys.exit, lambda: "yes", lambda: None, lambda: float("nan"), dict],
    ids=["raises", "exits", "text", "nothing", "NaN", "empty"],
)
async def test_a_check_that_breaks_on_one_candidate_leaves_it_to_the_verifier(runtime, fault):
    run = await run_with(runtime, lambda _, text: fault() if "bb" in text else len(text))
    assert (run.outcome, run.winner) == ("selected", 1)
    assert "was skipped" in str(run.candidates[1].checks.notes[0])


async def test_a_check_that_hangs_costs_no_answer(runtime):
    never = threading.Event()
    run = await run_with(runtime, lambda prompt, text: never.wait(), deadlineSeconds=4)
    never.set()
    assert (run.winner, run.candidates[0].checks.notes[0].values) == (1, {"seconds": "1"})


async def test_without_a_verifier_a_broken_check_is_not_taken_for_a_pick(runtime, provider):
    run = await run_with(runtime, lambda _, text: "a " not in text, asks_verifier=False)
    assert (run.outcome, run.winner, provider.calls) == ("selected", 1, [])
    run = await run_with(runtime, lambda _, text: 1 / 0, asks_verifier=False)
    assert (run.outcome, provider.calls) == ("fallback", [])
    assert "ZeroDivisionError" in run.error


@pytest.mark.parametrize("checks", [len, [7], [lambda text: True]])
def test_what_is_not_a_list_of_checks_is_refused(checks):
    with pytest.raises(InvalidRequest, match="checks"):
        function_checks(checks)


async def test_the_saved_url_is_asked_about_each_candidate(runtime):
    asked = []

    async def answer(request):
        asked.append(await request.json())
        text = asked[-1]["candidate"]
        return web.json_response({"pass": "bb" not in text}, status=500 if "ccc" in text else 200)

    server = await asyncio.get_running_loop().create_server(
        site := web.Server(lambda request: answer(request)), "127.0.0.1"
    )
    url = f"http://127.0.0.1:{server.sockets[0].getsockname()[1]}/check?token=secret"
    await database_sync_to_async(runtime.config.save_settings)({"checkUrl": url})
    candidates = [Reply(text) for text in TEXTS]
    run = await select(runtime.engine, job_for(runtime, candidates=candidates))
    assert (run.ranking, len(asked)) == ([2, 0, 1], 3)
    assert {"prompt": "Which?", "candidate": TEXTS[0]} in asked
    assert "HTTP 500" in str(run.candidates[2].checks.notes[0])

    server.close()
    await site.shutdown()
    run = await select(runtime.engine, job_for(runtime, candidates=candidates))
    assert (run.winner, "secret" in repr(run)) == (1, False)
    assert "could not be reached" in str(run.candidates[1].checks.notes[0])
