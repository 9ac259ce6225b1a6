from tests.services.live.runs import begin, complete, ended, finish
from verifier.core.failure import Failure
from verifier.core.runs import events


def first_run(runtime):
    """The first candidate failed, and the worse of the other two won."""
    settings = {"criteria": "maths", "repeats": 1, "schedule": "full", "scoring": "scores"}
    run = begin(runtime, 3, settings=settings, verifier_route="upstream", verifier_model="old")
    run.emit(events.CandidateFailed(0, Failure("upstream_error", "Overloaded.")))
    complete(run, 1, "Worse. quality=3")
    complete(run, 2, "Better. quality=19")
    finish(run, winner=1)
    return run.record


async def rejudge(runtime, client, run, **form):
    response = await client.post(f"/runs/{run.id}/rejudge/", form)
    return await ended(runtime, response.url.split("/")[2])


async def test_candidates_keep_their_numbers_and_models(runtime, provider, async_client):
    first = first_run(runtime)
    again = await rejudge(runtime, async_client, first, verifierModel="new", criteria="Be kind")

    assert (again.origin, again.parent, again.winner, again.error) == ("rejudge", first.id, 2, "")
    assert [(c.state, c.model) for c in again.candidates] == [
        (c.state, c.model) for c in first.candidates
    ]
    assert not provider.candidate_calls and not again.answer_usage.total
    assert {call.body["model"] for call in provider.verdict_calls} == {"new"}
    assert all("Be kind" in call.prompt for call in provider.verdict_calls)
    assert "The winner changed" in (await async_client.get(f"/runs/{again.id}/")).text
    assert f"/runs/{again.id}/" in (await async_client.get(f"/runs/{first.id}/")).text


async def test_what_is_left_blank_stays_as_the_run_had_it(runtime, async_client):
    first = first_run(runtime)
    again = await rejudge(runtime, async_client, first, verifierModel="")
    assert again.verifier_model == "old"
    assert first.settings.items() <= again.settings.items()
