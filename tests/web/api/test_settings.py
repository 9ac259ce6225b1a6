import pytest

from tests.support.waiting import until

DOCUMENTED_DEFAULTS = {
    "enabled": True,
    "numCandidates": 3,
    "repeats": 2,
    "pivots": 2,
    "seed": 0,
    "verifierProvider": "",
    "verifierModel": "",
    "verifierEffort": "low",
    "verifierContextTokens": 24000,
    "scoring": "auto",
    "schedule": "auto",
    "candidateModels": [],
    "deadlineSeconds": 240,
}


def test_the_defaults(lav):
    assert lav.http.get("/api/settings").json().items() >= DOCUMENTED_DEFAULTS.items()


def test_what_is_read_can_be_written_back(lav):
    lav.set(candidateModels=["a", "b"], prices={"a": {"input": 1, "output": 2.5}})
    values = lav.http.get("/api/settings").json()
    assert lav.set(**values) == values


def test_null_goes_back_to_the_default(lav):
    assert lav.set(repeats=5)["repeats"] == 5
    assert lav.set(repeats=None)["repeats"] == 2


def test_a_bad_patch_changes_nothing_and_names_each_bad_field(lav):
    bad = {"numCandidates": 17, "enabled": "yes", "colour": 1, "verifierProvider": "nowhere"}
    response = lav.http.patch("/api/settings", json={"repeats": 4, **bad})
    assert response.status_code == 400
    assert response.json()["error"]["fields"].keys() == bad.keys()
    assert lav.status()["config"]["repeats"] == 2


def test_another_process_changes_a_running_server(lav):
    lav.python("config.save_settings({'pivots': 3})")
    until(lambda: lav.status()["config"]["pivots"] == 3)


@pytest.mark.parametrize("session", ["unseen", "a/b c", "会话"])
def test_a_session_is_overridden_replaced_and_reset(lav, session):
    url = f"/api/sessions/{session}"
    assert lav.http.put(url, json={"enabled": False, "repeats": 1}).json()["enabled"] is False
    assert lav.status(session=session)["session"]["effective"]["repeats"] == 1
    assert lav.http.put(url, json={"pivots": 1}).json()["overrides"] == {"pivots": 1}
    assert lav.http.delete(url).json()["overrides"] == {}


@pytest.mark.parametrize("key", ["dailyTokenBudget", "retentionDays", "storeContent"])
def test_a_session_cannot_override_what_guards_the_owner(lav, key):
    response = lav.http.put("/api/sessions/any", json={key: lav.status()["config"][key]})
    assert list(response.json()["error"]["fields"]) == [key]


def test_a_wrong_method_says_which_are_right(lav):
    response = lav.http.post("/api/settings", json={})
    assert (response.status_code, response.headers["allow"]) == (405, "GET, PATCH")
