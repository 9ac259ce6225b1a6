"""History on PostgreSQL, whose search and locking differ from SQLite's."""

import json

import psycopg
import pytest

from tests.lavsite.callers import make_key, post_form
from tests.lavsite.places import TOKEN, http_paths
from tests.support.provider import BEST_ANSWER, Answer
from tests.support.waiting import until


@pytest.fixture
def worker(start_lav, shared):
    return start_lav(**shared)


def found(worker, words):
    listed = worker.http.get("/api/runs", params={"q": words}).raise_for_status().json()
    return [run["id"] for run in listed["runs"]]


def everything_stored(url):
    with psycopg.connect(url) as database:
        tables = database.execute("SELECT tablename FROM pg_tables WHERE schemaname = 'public'")
        return "".join(
            str(database.execute(f"SELECT * FROM {table}").fetchall())
            for (table,) in tables.fetchall()
        )


def test_search_export_and_deletion(worker, shared):
    prompts = ["Tell me about zebras", "斑马为什么有条纹", "It's 100% a \\ & ! (test):*"]
    zebra, chinese, odd = (worker.chat(prompt).headers["x-lav-run"] for prompt in prompts)

    assert found(worker, "ZEBRAS") == [zebra]
    assert found(worker, "条纹") == [chinese]
    assert found(worker, prompts[2]) == [odd]
    assert found(worker, "capital France") == [odd, chinese, zebra]

    exported = worker.command("export").stdout.splitlines()
    assert [json.loads(line)["id"] for line in exported] == [odd, chinese, zebra]
    assert zebra in worker.http.get("/runs/export/", params={"format": "csv"}).text

    assert "zebras" in everything_stored(shared["LAV_DATABASE_URL"])
    assert worker.http.delete(f"/api/runs/{zebra}").json() == {"deleted": 1}
    assert "zebra" not in everything_stored(shared["LAV_DATABASE_URL"])
    assert found(worker, "capital France") == [odd, chinese]


def test_the_end_of_a_long_prompt_becomes_searchable(worker):
    run = worker.chat("filler " * 5000 + "wombat").headers["x-lav-run"]
    until(lambda: found(worker, "wombat") == [run])


def test_a_keys_budget_and_revocation_hold_on_another_worker(start_lav, shared):
    first, second = (start_lav(**shared | {"LAV_TOKEN": TOKEN}) for _ in range(2))
    name, secret = make_key(first, daily_tokens=200)
    headers = {"X-LAV-Token": secret, "X-LAV-Session": "chat"}
    run = second.chat(headers=headers).raise_for_status().headers["x-lav-run"]
    second.http.delete(f"/api/runs/{run}").raise_for_status()
    until(lambda: "Budget spent" in first.http.get("/settings/keys/").text)
    until(lambda: first.chat(headers=headers).status_code == 429)
    post_form(first, f"/settings/keys/{name}/revoke/").raise_for_status()
    until(lambda: second.chat(headers=headers).status_code == 401)


def test_an_evaluation_is_stored(worker, tmp_path):
    row = {"prompt": "Which?", "candidates": ["quality=1", "quality=19"], "correct": [False, True]}
    (tmp_path / "set.jsonl").write_text(json.dumps(row))
    done = worker.command("eval", tmp_path / "set.jsonl")
    assert done.returncode == 0, done.stderr
    [run] = worker.http.get("/api/runs", params={"origin": "eval"}).json()["runs"]
    assert worker.run(run["id"])["candidates"][run["winner"]]["text"] == "quality=19"


def test_text_that_postgresql_refuses_costs_no_run(worker, provider):
    provider.candidates = [Answer("a\0b quality=3"), Answer(BEST_ANSWER, tool_calls=[("t\0", {})])]
    runs = [
        worker.chat("Binary \0 output", model="gen\0", user="\0"),
        worker.chat(headers={"X-LAV-Session": "会话".encode()}, seed=2**63 - 1),
        worker.chat(" ".join(f"word{number}" for number in range(200_000))),
    ]
    assert worker.status()["problems"] == []
    assert worker.status()["counters"]["selected"] == len(runs)
    assert worker.run(runs[0])["candidates"][0]["text"].startswith(("a\0b", "Paris"))
    for path in (
        "/api/runs?q=%00",
        "/api/runs/%00",
        "/api/sessions/%00",
        "/api/status?session=%00",
    ):
        assert worker.http.get(path).status_code < 500, path


def test_every_page_opens_and_gives_its_connection_back(worker):
    run = worker.chat(headers={"X-LAV-Session": "1"}).headers["x-lav-run"]
    worker.chat(temperature=0)
    for path in sorted(set(http_paths()) - {"/mcp"}) * 2:
        path = path.replace("/runs/1", f"/runs/{run}")
        assert worker.http.get(path).status_code < 500, path
    assert "gen" in worker.http.get("/insights/").text
    assert worker.status()["problems"] == []
    assert "Traceback" not in worker.log
