import pytest


def test_a_pick_is_recorded_and_can_be_taken_back(lav):
    run = lav.chat().headers["x-lav-run"]
    for candidate in (2, None):
        response = lav.http.post(f"/api/runs/{run}/pick", json={"candidate": candidate})
        assert response.json() == {"id": run, "user_pick": candidate}
        assert lav.run(run)["user_pick"] == candidate


@pytest.mark.parametrize(
    "body", [{}, {"index": 1}, *({"candidate": c} for c in (3, -1, True, "1", [1]))]
)
def test_a_pick_that_names_no_candidate_is_refused(lav, body):
    run = lav.chat().headers["x-lav-run"]
    response = lav.http.post(f"/api/runs/{run}/pick", json=body)
    assert response.status_code == 400 and "candidate" in response.json()["error"]["fields"]
    assert lav.run(run)["user_pick"] is None
