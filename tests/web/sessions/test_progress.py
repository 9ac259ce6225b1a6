import pytest

from tests.core.attempts.samples import TASK, asked_steps, rising
from tests.support.provider import Refusal
from tests.support.waiting import until
from tests.web.sessions.agent import Agent


@pytest.fixture
def agent(lav, provider):
    return Agent(lav, provider)


def progress_calls(provider):
    return [call for call in provider.calls if asked_steps(call)]


def test_a_past_session_is_scored_in_one_call(lav, provider, agent):
    agent.work()
    scored = lav.http.post("/api/progress", json={"session": agent.session}).json()
    assert (scored["steps"], len(progress_calls(provider))) == ([1, 2, 3, 4], 1)
    assert [line.split()[-1] for line in agent.lines()] == ["0.11", "0.22", "0.33", "0.44"]


def test_a_trajectory_is_scored_and_has_a_page(lav, provider):
    provider.candidates = rising
    scored = lav.http.post("/api/progress", json={"task": TASK, "steps": ["One", "Two"]}).json()
    assert (scored["steps"], scored["scores"]) == ([1, 2], [1 / 9, 2 / 9])
    assert "Progress is 0.22 at step 2" in lav.http.get(f"/runs/{scored['run']}/").text


@pytest.mark.parametrize("stores", [True, False])
def test_a_live_session_is_scored_every_k_steps(lav, provider, agent, stores):
    def progress():
        return lav.status(session=agent.session)["session"]["progress"]

    lav.set(trackProgress=2, storeContent=stores)
    agent.work()
    expected = {"step": 4, "score": 0.44, "earlier": [{"step": 2, "score": 0.22}]}
    until(lambda: progress() == expected)
    assert sorted(map(asked_steps, progress_calls(provider))) == [[2], [4]]
    assert agent.export().status_code == (200 if stores else 404)


def test_scoring_that_fails_costs_the_agent_nothing(lav, provider, agent):
    lav.set(trackProgress=1)
    provider.candidates = lambda call: Refusal(402, "No credit.") if asked_steps(call) else "Done."
    assert lav.chat(headers={"X-LAV-Session": agent.session}).status_code == 200
    until(lambda: "No credit." in lav.http.get(agent.page).text)
