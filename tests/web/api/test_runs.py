from datetime import UTC, datetime

import pytest

from tests.storage.history.records import finished, store
from tests.support.provider import BEST_ANSWER


def test_a_gateway_request_can_be_found_read_and_deleted(start_lav):
    lav = start_lav()  # the shared server has other tests' history
    run_id = lav.chat("Where do quokkas live?").headers["x-lav-run"]

    listing = lav.http.get("/api/runs", params={"q": "quokkas"}).json()
    assert [run["id"] for run in listing["runs"]] == [run_id]
    assert listing["next"] is None

    run = lav.run(run_id)
    assert run["candidates"][run["winner"]]["text"] == BEST_ANSWER
    assert run["conversation"]["turns"] == [{"role": "user", "text": "Where do quokkas live?"}]
    assert run["cost"] is None
    assert "verifier call" in run["explanation"]

    assert lav.http.delete(f"/api/runs/{run_id}").json() == {"deleted": 1}
    assert lav.http.get(f"/api/runs/{run_id}").status_code == 404
    assert lav.http.get("/api/runs", params={"q": "quokkas"}).json()["runs"] == []


@pytest.mark.usefixtures("transactional_db")
class TestOverStoredRuns:
    def test_next_walks_every_match_once_while_new_runs_arrive(self, client):
        moment = datetime.now(UTC)
        records = [finished(f"match {n}", created=moment) for n in range(7)]
        store(*records, finished("other"))
        seen, url = [], "/api/runs?q=match&limit=3"
        while url:
            page = client.get(url).json()
            seen += [run["id"] for run in page["runs"]]
            url = page["next"]
            store(finished("match, but newer"))
        assert seen == sorted((record.id for record in records), reverse=True)

    def test_a_summary_has_the_cost_but_no_conversation(self, client):
        store(finished())
        prices = {"prices": {"gen": {"input": 1000, "output": 10_000}}}
        client.patch("/api/settings", prices, content_type="application/json")
        (summary,) = client.get("/api/runs").json()["runs"]
        assert summary["cost"] == pytest.approx(0.4)
        assert summary["candidate_count"] == 2
        assert not summary.keys() & {"conversation", "candidates"}

    @pytest.mark.parametrize("query", ["limit=0", "limit=nan", "before=x", "since=today"])
    def test_a_bad_parameter_is_named(self, client, query):
        response = client.get(f"/api/runs?{query}")
        assert response.status_code == 400
        assert list(response.json()["error"]["fields"]) == [query.partition("=")[0]]

    def test_a_run_in_flight_cannot_be_deleted(self, client):
        record = store(finished(outcome="running"))
        assert client.delete(f"/api/runs/{record.id}").status_code == 409

    def test_an_unknown_id_is_not_found(self, client):
        assert client.get("/api/runs/no%00such").status_code == 404
