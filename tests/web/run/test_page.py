import base64
import re

import pytest
from asgiref.sync import sync_to_async

from tests.services.live.runs import begin, complete, ended, finish
from tests.support.provider import Answer, Refusal
from verifier.core.failure import Failure
from verifier.core.pipeline.selection import select
from verifier.core.runs import events
from verifier.core.runs.record import CheckReport, ContextCut
from verifier.core.wire.conversation import Conversation, Tool, Turn
from verifier.services.jobs import make_job
from verifier.storage.history.models import StoredRun

PIXELS = b"\x89PNG" + bytes(3_000_000)
PRICE = {"input": 1000, "output": 0}
QUESTION = Conversation.of("Capital of France?")


@pytest.fixture
def read(async_client):
    async def get(run, piece=""):
        response = await async_client.get(f"/runs/{run.id}/{piece}", headers={"HX-Request": "1"})
        assert response.status_code == 200
        return " ".join(response.text.split())

    return get


async def played(runtime, conversation=QUESTION, **overrides):
    return await select(
        runtime.engine, make_job(runtime, conversation, origin="api", overrides=overrides)
    )


async def test_a_run_shows_its_result_and_what_it_ran_with(runtime, read):
    prices = {"gen": PRICE}
    await sync_to_async(runtime.config.save_settings)({"prices": prices})
    run = await played(runtime, schedule="full", criteria="Be brief")
    html = await read(run)
    assert f"Candidate {run.winner + 1} won." in html
    assert "The whole tournament was played: 12 verifier calls." in html
    assert html.count('class="lane ') == 15
    assert "Be brief" in html
    assert all(cost in html for cost in ("$0.3000", "$1.20", "$1.50"))


async def test_a_cell_holds_its_own_verdicts(runtime, read):
    run = await played(runtime, schedule="full", numCandidates=2)
    first = await read(run, "pair/1/2/")
    assert first.count('class="verdict"') == sum(v.candidates == (0, 1) for v in run.verdicts)
    assert "I compared both. &lt;score_A&gt;" in first


async def test_a_long_conversation_loads_in_pieces(runtime, read, async_client):
    image = "data:image/png;base64," + base64.b64encode(PIXELS).decode()
    task = Turn("user", "The task", (image, "https://example.org/a.png", "data:image/svg+xml,<a/>"))
    steps = [Turn("tool", f"step-{n} " + "x" * 5000 + " its end") for n in range(1, 400)]
    conversation = Conversation((task, *steps), "Be careful.", (Tool("grep", "Searches."),))
    run = await played(runtime, conversation)

    html = await read(run)
    assert len(html) < 80_000
    assert "The task" in html and "step-399" in html and "step-397" not in html
    assert "The verifier saw about" in html
    assert len(re.findall(r"<img src=\"/runs", html)) == 1 and 'src="http' not in html

    seen, gaps = set(re.findall(r"step-\d+", html)), re.findall(r"turns/\d+-\d+/", html)
    while gaps:
        piece = await read(run, gaps.pop())
        seen |= set(re.findall(r"step-\d+", piece))
        gaps += re.findall(r"turns/\d+-\d+/", piece)
    assert len(seen) == 399
    assert "its end" not in html and "its end" in await read(run, "turns/399/")
    assert "Be careful." in await read(run, "instructions/")
    assert (await async_client.get(f"/runs/{run.id}/turns/0/images/0/")).content == PIXELS


async def test_what_a_run_does_not_have_is_not_found(runtime, async_client):
    images = ("https://example.org/a.png", "data:image/svg+xml;base64,AAAA")
    run = await played(runtime, Conversation((Turn("user", "Look", images),)))
    pieces = ("turns/1/", "turns/0/images/0/", "turns/0/images/1/", "diff/?left=1&right=9", "diff/")
    for path in ("/runs/unknown/", *(f"/runs/{run.id}/{piece}" for piece in pieces)):
        assert (await async_client.get(path)).status_code == 404, path


async def test_a_run_without_content_keeps_its_scores(runtime, read):
    await sync_to_async(runtime.config.save_settings)({"storeContent": False})
    html = await read(await played(runtime))
    assert "content was not stored" in html and "cell scored" in html
    assert "France" not in html and "Re-judge" not in html


@pytest.mark.parametrize(
    ("ending", "words"),
    [
        (events.RunFinished("passthrough", reason="temperature_zero"), "At temperature 0"),
        (
            events.RunFinished("failed", failure=Failure("down", "The route is down.")),
            "The route is down.",
        ),
        (events.RunFinished("interrupted"), "The process that ran it ended"),
    ],
)
async def test_a_run_without_candidates_says_why(runtime, read, ending, words):
    run = begin(runtime, candidates=0)
    run.emit(ending)
    assert words in await read(run.record)


async def test_a_fallback_has_no_winner(runtime, provider, read):
    provider.verifier = Refusal(401, "Bad key.")
    html = await read(await played(runtime))
    assert "Bad key." in html and "Returned" in html and "cell failed" in html
    assert "won." not in html


async def test_a_conversation_that_was_seen_whole_has_no_note_of_a_cut(runtime, read):
    run = begin(runtime)
    run.emit(events.ContextWasCut(ContextCut(10, 10, 0)))
    finish(run)
    assert "The verifier saw" not in await read(run.record)


async def test_a_running_run_is_followed_live(runtime, read):
    run = begin(runtime)
    complete(run, 0, "Early")
    html = await read(run.record)
    assert f'data-live-run="{run.record.id}"' in html and "Early" in html


async def test_a_pick_is_stored_changed_and_taken_back(runtime, provider, async_client):
    provider.candidates = [Answer("a"), Refusal(400), Answer("b")]
    run = await played(runtime)
    failed = next(c.index for c in run.candidates if c.state == "failed")
    one, other = {0, 1, 2} - {failed}
    for chosen, status, stored in (
        (one, 302, one),
        (other, 302, other),
        (failed, 400, other),
        ("x", 400, other),
        ("", 302, None),
    ):
        response = await async_client.post(f"/runs/{run.id}/pick/", {"candidate": chosen})
        assert response.status_code == status
        assert (await StoredRun.objects.aget(id=run.id)).user_pick == stored


async def test_a_card_says_what_the_checks_found(runtime, read):
    run = begin(runtime, 3)
    complete(run, 0, "Prose")
    complete(run, 1, "{}")
    complete(run, 2, "I will not.")
    run.record.candidates[2].refusal = True
    failed = Failure("not_json", "It is not JSON.", detail="<b>at 1</b>")
    run.emit(events.CandidateChecked(0, CheckReport(failures=(failed,))))
    skipped = Failure("check_skipped", "The schema is invalid.")
    run.emit(events.CandidateChecked(1, CheckReport(notes=(skipped,), score=0.25)))
    finish(run, 1)
    html = await read(run.record)
    for words in ("Failed a check", "It is not JSON.", "&lt;b&gt;at 1", "The schema is invalid."):
        assert html.count(words) == 1
    assert "Your check gave 0.25" in html and "Declined by the model" in html


async def test_a_run_whose_candidates_all_score_low_is_not_green(runtime, provider, read):
    provider.candidates = [Answer(f"Bad quality={quality}") for quality in (1, 2, 4)]
    html = await read(await played(runtime))
    assert 'id="sentence" class="notice warn"' in html and "pill good" not in html


async def test_a_step_links_to_its_neighbours_in_the_session(runtime, read):
    runs = [begin(runtime, session=session) for session in ("a", "b", "a", "a")]
    for run in runs:
        finish(run)
    first, _, second, third = (run.record for run in runs)
    links = re.compile(r'rel="(prev|next)" href="/runs/(\w+)/"')
    assert links.findall(await read(first)) == [("next", second.id)]
    assert links.findall(await read(second)) == [("prev", first.id), ("next", third.id)]


async def test_both_results_show_the_users_pick_and_their_costs(runtime, read, async_client):
    await sync_to_async(runtime.config.save_settings)({"prices": {"gen": PRICE}})
    first = await played(runtime, schedule="full")
    await async_client.post(f"/runs/{first.id}/pick/", {"candidate": first.winner})
    moved = await async_client.post(f"/runs/{first.id}/rejudge/", {"schedule": "adaptive"})
    second = await ended(runtime, moved.url.split("/")[2])
    results = (await read(second)).partition('class="results"')[2].partition("</section>")[0]
    assert results.count("Agrees with you") == 2
    assert len(set(re.findall(r"Cost of judging</dt><dd>(\$[\d.]+)", results))) == 2


async def test_what_a_translation_dropped_is_named_as_text(runtime, read):
    run = begin(runtime, translated_to="chat", dropped=("top_k", "<b>"))
    finish(run)
    html = await read(run.record)
    assert "translated to Chat Completions" in html and "left out: top_k, &lt;b&gt;" in html


async def test_a_rejudgement_that_cannot_start_says_why(runtime, async_client):
    alone = begin(runtime)
    complete(alone, 0, "Alone")
    finish(alone)
    for run, words in ((alone.record, "two complete"), (await played(runtime), "Schedule: Must")):
        response = await async_client.post(f"/runs/{run.id}/rejudge/", {"schedule": "never"})
        assert response.status_code == 400 and words in response.text


async def test_a_skipped_step_and_a_shadow_run_say_what_the_client_got(runtime, read):
    skipped, shadow = begin(runtime), begin(runtime, shadow=True)
    for run in (skipped, shadow):
        complete(run, 0, "First")
        complete(run, 1, "Second")
    skipped.emit(events.RunFinished("skipped", 0, "only_reads"))
    finish(shadow, 1)
    pills = re.compile(r">(Sent|Winner|Returned)</span>|id=\"candidate-(\d)")
    for run, expected in ((skipped, "1 Returned 2"), (shadow, "1 Sent 2 Winner")):
        assert " ".join(map("".join, pills.findall(await read(run.record)))) == expected
