import pytest

from tests.support.provider import Refusal

CANDIDATES = ["Fair quality=10", "Poor quality=2", "Good quality=19"]


def select(lav, **body):
    return lav.http.post("/api/select", json={"prompt": "Which?", "candidates": CANDIDATES, **body})


def test_it_ranks_the_given_candidates(lav, provider):
    result = select(lav).json()
    assert (result["winner"], result["ranking"]) == (2, [2, 0, 1])
    assert result["scores"][2] > result["scores"][0] > result["scores"][1]
    assert lav.run(result["run"])["origin"] == "api"
    assert provider.candidate_calls == []


def test_it_takes_chat_messages_and_settings_for_one_call(lav, provider):
    prompt = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "Which?"}]
    select(lav, prompt=prompt, criteria="Rhymes win.", verifierModel="judge").raise_for_status()
    call = provider.verdict_calls[0]
    assert call.body["model"] == "judge"
    assert b"Be brief." in call.raw
    assert b"Rhymes win." in call.raw


def test_a_broken_verifier_is_not_hidden(lav, provider):
    provider.verifier = Refusal(401, "Key revoked.")
    result = select(lav).json()
    assert (result["outcome"], result["winner"], result["scores"]) == ("fallback", 0, [None] * 3)
    assert "Key revoked." in result["error"]


def test_one_candidate_wins_unjudged(lav, provider):
    assert select(lav, candidates=["Only"]).json()["ranking"] == [0]
    assert provider.calls == []


@pytest.mark.parametrize(
    ("body", "field"),
    [
        ({"prompt": " "}, "prompt"),
        ({"prompt": [7]}, "prompt[0]"),
        ({"candidates": []}, "candidates"),
        ({"candidates": ["x"] * 17}, "candidates"),
        ({"candidates": ["x", 2]}, "candidates[1]"),
        ({"repeats": 0}, "repeats"),
        ({"storeContent": True}, "storeContent"),
        ({"session": "x" * 5000}, "session"),
    ],
)
def test_bad_input_names_its_field(lav, body, field):
    response = select(lav, **body)
    assert (response.status_code, list(response.json()["error"]["fields"])) == (400, [field])
