import html
import re

import pytest

from tests.core.attempts.samples import TASK, rated
from tests.support.provider import Answer
from tests.web.sessions.agent import READ, TEST, Agent, edit


@pytest.fixture
def agent(lav, provider):
    return Agent(lav, provider)


def test_each_step_is_a_line_with_its_action_result_and_decision(lav, agent):
    assert agent.work().lines() == [
        "1 read shop/cart.py → 40 lines Skipped",
        "2 edit shop/cart.py → ok Changed from edit shop/tax.py to edit shop/cart.py Judged",
        "3 run pytest -q → 3 passed in 0.1s Agreed",
        "4 The total now includes tax. Agreed",
    ]
    for page in (agent.page, f"/sessions/?q={agent.session}"):
        assert html.escape(TASK) in lav.http.get(page).text


def test_the_cost_is_set_against_direct_calls(lav, agent):
    lav.set(prices={"gen": {"input": 1000, "output": 1000}})
    run = lav.run(agent.step(edit("a", 4), edit("b", 18), edit("c", 2)))
    page = " ".join(lav.http.get(agent.page).text.split())
    assert f"${run['cost']:.4f}" in page
    assert f'{run["cost"] / 0.12:.1f}× <small class="nowrap">$0.1200' in page


def test_an_open_page_gets_its_story_again_only_when_it_changed(lav, agent):
    agent.step(TEST)
    poll = html.unescape(
        re.search(r'id="story".*?hx-get="(.*?)"', lav.http.get(agent.page).text)[1]
    )
    assert lav.http.get(poll, headers={"HX-Request": "true"}).status_code == 204
    agent.step(READ)
    assert "read shop/cart.py" in lav.http.get(poll, headers={"HX-Request": "true"}).text


def test_the_export_has_each_turn_once_although_the_agent_rewrites_its_history(lav, agent):
    agent.step(READ, result="first result")
    agent.step(TEST, result="second result")
    agent.messages[2]["content"] = "[cleared]"
    agent.step(READ, result="third result")
    agent.messages = [{"role": "user", "content": "A summary so far"}, *agent.messages[-2:]]
    agent.step(Answer("Done."))
    steps = agent.export().json()["steps"]
    assert [(step["step_id"], step["source"]) for step in steps] == [
        (1, "user"),
        *((number, "agent") for number in (2, 3, 4, 5)),
    ]
    results = [step["observation"]["results"] for step in steps[1:4]]
    assert [result["content"].split()[0] for (result,) in results] == ["first", "second", "third"]
    assert steps[2]["tool_calls"][0]["arguments"] == {"command": "pytest -q"}
    assert steps[2]["tool_calls"][0]["tool_call_id"] == results[1][0]["source_call_id"]


def test_steps_that_passed_through_are_recovered_from_a_later_request(lav, agent):
    agent.step(READ)
    lav.set(enabled=False)
    agent.step(TEST)
    lav.set(enabled=True)
    agent.step(Answer("Done."))
    steps = agent.export().json()["steps"][1:]
    assert [("tool_calls" in step, "metrics" in step) for step in steps] == [
        (True, True),
        (True, False),
        (False, True),
    ]
    assert agent.lines()[1] == "2 LAV is switched off. Passed through"


def test_sessions_and_their_exports_are_attempts(lav, provider):
    agents = [Agent(lav, provider, store=False).work(quality) for quality in (9, 17)]
    provider.reset()
    ranked = lav.http.post("/api/select", json={"sessions": [a.session for a in agents]}).json()
    own = provider.verdict_calls[0]
    assert (ranked["winner"], own.body["store"]) == (1, False)
    provider.reset()
    exports = [agent.export().json() for agent in agents]
    assert lav.http.post("/api/select", json={"attempts": exports}).json()["winner"] == 1
    assert own.prompt in [call.prompt for call in provider.verdict_calls]


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"sessions": ["never-seen"]}, "sessions[0]"),
        ({"sessions": "one"}, "sessions"),
        ({"attempts": [rated(3)], "candidates": ["a"]}, "attempts"),
        ({"attempts": [rated(3)], "colour": 1}, "colour"),
    ],
)
def test_a_bad_selection_names_its_field(lav, body, field):
    assert list(lav.http.post("/api/select", json=body).json()["error"]["fields"]) == [field]
