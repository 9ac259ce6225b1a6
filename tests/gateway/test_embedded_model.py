from pathlib import Path

from tests.support.small_model import small_model
from verifier.core.embedded.catalogue import DEFAULT
from verifier.core.embedded.source import locate

NO_PROVIDER = dict.fromkeys(("LAV_UPSTREAM_URL", "LAV_UPSTREAM_KEY", "LAV_UPSTREAM_MODEL"), "")


def test_a_real_model_answers_and_judges_with_no_provider(start_lav):
    lav = start_lav(**NO_PROVIDER, LAV_LOCAL_MODEL=small_model())
    messages = [{"role": "user", "content": "Invent a name for a boat, and say why."}]
    with lav.openai() as client:
        response = client.chat.completions.with_raw_response.create(
            model="local", messages=messages, max_tokens=30, temperature=1, seed=1
        )
    run = lav.run(response)
    assert (run["outcome"], run["error"], run["settings"]["scoring"]) == ("selected", "", "choice")
    assert len({candidate["text"] for candidate in run["candidates"]}) == 3
    assert response.parse().choices[0].message.content == run["candidates"][run["winner"]]["text"]
    scored = [verdict for verdict in run["verdicts"] if verdict["state"] == "scored"]
    assert len(scored) >= 2
    assert all(0 < verdict["reward_a"] < 1 for verdict in scored)


def test_the_default_model_scores_each_answer_alone_unless_a_schedule_is_set(start_lav, provider):
    lav = start_lav(**NO_PROVIDER, LAV_HUB_URL=provider.url)  # the small model stands in for it
    (lav.home / "models").mkdir(exist_ok=True)
    Path(locate(DEFAULT.source, lav.home / "models").gguf).symlink_to(small_model())

    def verdicts():
        body = {"prompt": "What is 2 + 2?", "candidates": ["4", "Blue"]}
        return lav.run(lav.http.post("/api/select", json=body).raise_for_status())["verdicts"]

    alone = verdicts()
    assert [verdict["candidates"] for verdict in alone] == [[0], [1]]
    assert all(0 < verdict["rewards"][0] < 1 for verdict in alone)
    lav.set(schedule="adaptive")
    assert sorted(verdict["candidates"] for verdict in verdicts()) == [[0, 1], [1, 0]]
