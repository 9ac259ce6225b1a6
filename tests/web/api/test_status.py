from tests.support.provider import Refusal


def test_counters_errors_settings_and_sessions_survive_a_restart(start_lav, provider):
    lav = start_lav()
    assert lav.status()["lastError"] is None
    first = lav.chat(headers={"X-LAV-Session": "kept"})
    lav.chat(temperature=0)
    provider.verifier = Refusal(401, "Key revoked.")
    lav.chat()
    lav.set(repeats=3)
    lav.http.put("/api/sessions/kept", json={"enabled": False})
    run = lav.run(first)
    lav.kill()
    lav.start()

    status = lav.status(session="kept")
    assert status["counters"] == {"total": 3, "selected": 1, "passthrough": 1, "fallback": 1}
    assert "Key revoked." in status["lastError"]
    assert status["config"]["repeats"] == 3
    assert (status["session"]["enabled"], status["session"]["runs"]) == (False, 1)
    assert lav.run(first) == run
