from tests.support.small_model import small_model


def test_a_real_model_answers_and_judges_with_no_provider(start_lav):
    lav = start_lav(
        LAV_UPSTREAM_URL="",
        LAV_UPSTREAM_KEY="",
        LAV_UPSTREAM_MODEL="",
        LAV_LOCAL_MODEL=small_model(),
    )
    messages = [{"role": "user", "content": "Invent a name for a boat, and say why."}]
    with lav.openai() as client:
        response = client.chat.completions.with_raw_response.create(
            model="local", messages=messages, max_tokens=30, temperature=1, seed=1
        )
    run = lav.run(response)
    assert (run["outcome"], run["error"], run["settings"]["scoring"]) == ("selected", "", "choice")
    assert len({candidate["text"] for candidate in run["candidates"]}) == 3
    assert response.parse().choices[0].message.content == run["candidates"][run["winner"]]["text"]
    assert (run["settings"]["schedule"], run["stop"]) == ("pointwise", "all_scored")
    assert sorted(verdict["candidates"] for verdict in run["verdicts"]) == [[0], [1], [2]]
    assert all(0 < verdict["rewards"][0] < 1 for verdict in run["verdicts"])

    lav.set(schedule="adaptive")
    pair = lav.http.post("/api/select", json={"prompt": "2 + 2?", "candidates": ["4", "Blue"]})
    verdicts = lav.run(pair.raise_for_status())["verdicts"]
    assert len(verdicts) == 2 and all(0 < verdict["reward_a"] < 1 for verdict in verdicts)
