import json
from concurrent.futures import ThreadPoolExecutor

from tests.lavsite.callers import (
    answer_of,
    call_tool,
    held_request,
    log_in,
    open_socket,
    runs_of,
    stranger,
    watch_for,
)
from tests.lavsite.places import TOKEN
from tests.support.provider import BEST_ANSWER, Answer
from tests.support.server import Lav
from tests.support.waiting import until


def watches_a_run(watcher, runner, provider):
    with (
        open_socket(watcher, "/ws/runs?feed", {"X-LAV-Token": TOKEN}) as page,
        held_request(runner, provider) as (pending, release),
    ):
        watch_for(page, "Paris,")  # only ever live: the candidates are held after one word
        release.set()
        watch_for(page, "quality=18")
    return answer_of(pending.result()) == BEST_ANSWER


def test_settings_overrides_and_logins_made_on_one_worker_hold_on_the_other(workers, provider):
    one, other = workers
    one.http.put("/api/sessions/quiet", json={"enabled": False}).raise_for_status()
    one.set(numCandidates=2)
    until(lambda: other.status()["config"]["numCandidates"] == 2)

    assert len(other.run(other.chat())["candidates"]) == 2
    assert other.run(other.chat(headers={"X-LAV-Session": "quiet"}))["outcome"] == "passthrough"
    with stranger(one) as browser:
        log_in(browser, TOKEN)
        assert browser.get(f"{other.url}/runs/").status_code == 200


def test_a_page_on_one_worker_watches_a_run_on_the_other(workers, provider):
    assert watches_a_run(*workers, provider)


def test_another_installation_on_the_same_redis_is_not_shown(workers, start_lav, shared, postgres):
    neighbour = start_lav(**shared | {"LAV_DATABASE_URL": postgres.new_database()})
    with open_socket(workers[0], "/ws/runs?feed", {"X-LAV-Token": TOKEN}) as page:
        seen = ""
        for round in ("first", "second"):
            neighbour.chat("The neighbour's secret")
            workers[1].chat(f"Our {round} question")
            seen += watch_for(page, f"Our {round} question")
    assert "secret" not in seen


def test_counters_sessions_and_the_budget_add_up_across_workers(workers, provider):
    provider.candidates = [Answer(BEST_ANSWER)]  # equal answers need no verdict: 360 tokens a run
    one, other = workers
    with ThreadPoolExecutor(16) as pool:
        session = {"X-LAV-Session": "both"}
        answers = pool.map(lambda worker: answer_of(worker.chat(headers=session)), workers * 50)
        assert set(answers) == {BEST_ANSWER}
    for worker in workers:
        until(lambda worker=worker: worker.status()["counters"]["total"] == 100)
    status = other.status(session="both")
    assert status["counters"]["selected"] == status["session"]["runs"] == 100
    assert status["budget"]["usedToday"] == status["session"]["tokens"] == 100 * 360

    one.set(dailyTokenBudget=101 * 360)
    assert one.run(one.chat())["outcome"] == "selected"
    for seed in (1, 2):  # by the second change, the other has read the tokens after the first
        one.set(seed=seed)
        until(lambda seed=seed: other.status()["config"]["seed"] == seed)
    assert other.run(other.chat())["reason"] == "budget_spent"


def test_lav_session_finds_the_session_whose_call_the_other_worker_relayed(workers, provider):
    one, other = workers
    provider.candidates = [Answer(tool_calls=[("lav_session", {"enabled": False})])]
    one.chat(headers={"X-LAV-Session": "mine"}).raise_for_status()

    assert '"id":"mine"' in call_tool(other.http, "lav_session", {"enabled": False}).text
    until(lambda: not one.status(session="mine")["session"]["enabled"])
    assert one.status(session="theirs")["session"]["enabled"]


def test_killing_a_worker_loses_only_its_own_runs_in_flight(workers, provider):
    doomed, survivor = workers
    finished = doomed.run(doomed.chat())["id"]
    with held_request(survivor, provider) as (pending, _), held_request(doomed, provider):
        until(lambda: len(runs_of(survivor, "running")) == 2)
        doomed.kill()
        until(lambda: runs_of(survivor, "interrupted"))

    assert answer_of(pending.result()) == BEST_ANSWER
    selected = {run["id"] for run in runs_of(survivor, "selected")}
    assert selected == {finished, pending.result().headers["x-lav-run"]}
    assert len(runs_of(survivor, "interrupted")) == 1


def test_a_dead_redis_is_reported_costs_no_answer_and_is_picked_up_again(workers, provider, redis):
    one, other = workers
    with redis.down():
        until(lambda: "Redis" in json.dumps(one.status()["problems"]))
        assert watches_a_run(one, one, provider)
        assert answer_of(other.chat()) == BEST_ANSWER
        other.stop()
        assert answer_of(other.start().chat()) == BEST_ANSWER

    until(lambda: not one.status()["problems"] and not other.status()["problems"], 60)
    assert watches_a_run(one, other, provider) and watches_a_run(other, one, provider)
    assert "Traceback" not in one.log + other.log


def test_a_dead_postgresql_is_reported_costs_no_answer_and_no_run(workers, postgres):
    one, other = workers
    with postgres.down():
        assert [answer_of(worker.chat()) for worker in workers] == [BEST_ANSWER] * 2
        until(lambda: "cannot be stored" in json.dumps(one.status()["problems"]), 60)
        assert one.http.get("/healthz").is_success

    until(lambda: other.status()["counters"]["selected"] == 2, 90)
    assert "Traceback" not in one.log + other.log
    assert one.log.count("error connecting") == 1


def test_a_worker_that_stops_while_postgresql_is_down_says_what_it_lost(workers, postgres):
    with postgres.down():
        workers[0].chat()
        workers[0].stop()
    assert "1 run(s) that could not be stored" in workers[0].log


def test_a_missing_database_stops_startup_without_showing_the_password(tmp_path, postgres):
    worker = Lav(tmp_path, LAV_DATABASE_URL=postgres.url("absent").replace("lav@", "lav:hush@"))
    done = worker.command("serve", "--port", 0)
    assert done.returncode == 1 and "does not exist" in done.stderr
    assert "Traceback" not in done.stderr and "hush" not in done.stderr
