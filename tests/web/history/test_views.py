import pytest

from tests.storage.history.records import finished, passed_through, store
from verifier.core.wire.conversation import ToolCall
from verifier.storage.history.models import StoredRun

pytestmark = pytest.mark.usefixtures("transactional_db")


def titles(response):
    return [run.title for run, *_ in response.context["rows"]]


def test_the_list_says_why_a_request_passed_through(client):
    store(passed_through("temperature_zero"))
    assert "At temperature 0" in client.get("/runs/").text


def test_the_list_shows_the_winning_answer_as_plain_text(client):
    store(finished(answers=["## Use **a** `set`\n```python\nf(**options)\n```", "Loser"]))
    ((_, excerpts, _),) = client.get("/runs/").context["rows"]
    assert excerpts.line.split() == ["Use", "a", "set", "f(**options)"]


def test_an_agents_step_is_titled_by_its_action_above_its_task(client):
    record = finished("Fix the cart")
    record.candidates[0].tool_calls = (ToolCall("1", "Edit", '{"file_path": "shop/cart.py"}'),)
    store(record)
    assert client.get("/runs/").context["rows"][0][1] == ("edit shop/cart.py", "Fix the cart")


def test_a_search_shows_where_it_matched(client):
    store(finished("Name one", ["Wombat.", "filler " * 50 + "a <b>Numbat</b>"]))
    assert "a &lt;b&gt;<mark>Numbat</mark>&lt;/b&gt;" in client.get("/runs/?q=numbat").text


def test_pages_lead_back_and_forth(client):
    for number in range(5):
        store(finished(str(number)))

    def turn(response, side, cursor):
        return client.get("/runs/", {"limit": 2, side: getattr(response.context["page"], cursor)})

    second = turn(client.get("/runs/?limit=2"), "before", "older")
    last = turn(second, "before", "older")
    assert (titles(last), last.context["page"].older, last.context["total"]) == (["0"], None, 5)
    assert titles(turn(last, "after", "newer")) == titles(second) == ["2", "1"]
    first = turn(second, "after", "newer")
    assert (titles(first), first.context["page"].newer) == (["4", "3"], None)


def test_a_search_with_more_matches_than_it_counts_still_reaches_them_all(client):
    store(*(finished(f"match {number}") for number in range(502)))
    first = client.get("/runs/?q=match&limit=500")
    assert "More than 500 runs" in first.text
    rest = client.get("/runs/", {"q": "match", "before": first.context["page"].older})
    assert len(titles(rest)) == 2


def test_a_list_that_hides_evaluation_rows_says_so(client):
    assert "Include them" not in client.get("/runs/").text
    store(finished(origin="eval", batch="e1"))
    assert "Include them" in client.get("/runs/").text
    assert "Include them" not in client.get("/runs/?batch=e1").text


def test_a_bad_filter_is_explained_on_the_page(client):
    response = client.get("/runs/?since=yesterday")
    assert response.status_code == 400
    assert "Must be a date" in response.text


def test_chosen_runs_are_deleted_and_the_filters_kept(client):
    one, two, kept = finished(), finished(), finished()
    store(one, two, kept)
    response = client.post("/runs/delete/?model=gen", {"id": [one.id, two.id, "no\0such"]})
    assert response.url == "/runs/?model=gen&deleted=2"
    assert StoredRun.objects.get().id == kept.id


def test_choosing_nothing_deletes_nothing(client):
    store(finished())
    client.post("/runs/delete/")
    assert StoredRun.objects.count() == 1


def test_delete_all_takes_the_matches_that_the_page_counted(client):
    store(*(finished("old match") for _ in range(3)), finished("other"))
    up_to = client.get("/runs/?q=match&limit=2").context["up_to"]
    store(finished("new match"))
    client.post("/runs/delete/?q=match", {"up_to": up_to})
    assert {run.title for run in StoredRun.objects.all()} == {"other", "new match"}


def test_delete_all_with_a_bad_filter_deletes_nothing(client):
    store(finished())
    up_to = client.get("/runs/").context["up_to"]
    assert client.post("/runs/delete/?outcome=nope", {"up_to": up_to}).status_code == 400
    assert StoredRun.objects.count() == 1
