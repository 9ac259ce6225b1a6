import pytest

from tests.storage.history.records import finished, passed_through, store
from verifier.storage.history.models import StoredRun
from verifier.storage.history.redaction import without_content
from verifier.storage.measures.models import Measure, Review
from verifier.web.insights import queue
from verifier.web.insights.agreement import Agreement, agreements
from verifier.web.insights.queue import Draw
from verifier.web.insights.scope import Scope

pytestmark = pytest.mark.usefixtures("transactional_db")

EVERYTHING = Scope()


def with_lead(lead, lottery=None, **fields):
    """The second answer wins by `lead`."""
    record = store(finished(str(lead), scores=[0.2, 0.2 + lead], **fields))
    if lottery is not None:
        Measure.objects.filter(run=record.id).update(lottery=lottery)
    return record


@pytest.fixture
def short_head_start(monkeypatch):
    monkeypatch.setattr(queue, "HEAD_START", 1)


def answer_all():
    drawn = []
    while draw := queue.next_draw(EVERYTHING):
        drawn.append((StoredRun.objects.get(id=draw.run_id).title, draw.sample))
        queue.save_review(EVERYTHING, draw, "pick", 1)
    return drawn


def test_the_closest_calls_come_first_and_then_take_turns_with_random_runs():
    for place, lead in enumerate([0.7, 0.5, 0.6, 0.07, 0.06, 0.05, 0.04, 0.03, 0.02, 0.01]):
        with_lead(lead, lottery=place)
    assert answer_all() == [
        *[(lead, "close") for lead in ("0.01", "0.02", "0.03", "0.04", "0.05")],
        *[("0.7", "random"), ("0.06", "close"), ("0.5", "random"), ("0.07", "close")],
        ("0.6", "random"),
    ]


def test_the_random_sample_keeps_the_close_calls_that_its_draw_passes(short_head_start):
    for place, lead in enumerate([0.01, 0.5, 0.02]):
        with_lead(lead, lottery=place)
    answer_all()
    samples = agreements(EVERYTHING)
    assert (samples["close"].picks, samples["random"].picks) == (2, 2)


def test_runs_with_nothing_to_judge_blind_are_not_offered():
    store(
        passed_through(),
        without_content(finished()),
        finished(answers=["same", "same"]),
        finished(outcome="fallback"),
        finished(origin="eval"),
        finished(user_pick=0),
    )
    assert queue.next_draw(EVERYTHING) is None


def test_the_queue_keeps_to_its_scope():
    with_lead(0.01)
    wanted = with_lead(0.5, session="s")
    assert queue.next_draw(Scope(session="s")) == Draw(wanted.id, "close")


def test_the_line_up_shows_each_answer_once_in_an_order_of_its_own():
    records = [finished(answers=["a", "b", "a", "c"]) for _ in range(60)]
    orders = [[candidate.text for candidate in queue.line_up(record)] for record in records]
    assert {tuple(sorted(order)) for order in orders} == {("a", "b", "c")}
    assert {order[0] for order in orders} == {"a", "b", "c"}
    assert queue.line_up(records[0]) == queue.line_up(records[0])


def test_taking_a_review_back_undoes_all_of_it(short_head_start):
    close, clear = with_lead(0.01, lottery=0), with_lead(0.5, lottery=1)
    answer_all()
    assert queue.take_back(clear.id) == Draw(clear.id, "random") == queue.next_draw(EVERYTHING)
    assert agreements(EVERYTHING)["random"].picks == 0
    assert Review.objects.get().run_id == close.id


def test_agreement_is_kept_apart_by_sample():
    def reviewed(sample, answer, pick, lottery):
        record = store(finished(answers=["a", "b", "c", "b"], scores=[0.1, 0.9, 0.5, 0.9]))
        Measure.objects.filter(run=record.id).update(lottery=lottery)
        queue.save_review(EVERYTHING, Draw(record.id, sample), answer, pick)
        return record

    reviewed("close", "pick", 0, 9)
    reviewed("close", "tie", None, 9)
    reviewed("random", "pick", 1, 1)
    reviewed("random", "pick", 2, 2)
    reviewed("random", "skip", None, 3)
    second_thoughts = reviewed("random", "pick", 1, 4)
    StoredRun.objects.filter(id=second_thoughts.id).update(user_pick=0)
    store(finished(answers=["a", "b", "b"], scores=[0.1, 0.9, 0.9], user_pick=2))
    assert agreements(EVERYTHING) == {
        "close": Agreement(picks=1, ties=1, with_verifier=0, with_first=1, by_chance=1 / 3),
        "random": Agreement(picks=3, ties=0, with_verifier=2, with_first=0, by_chance=1),
        "page": Agreement(picks=1, ties=0, with_verifier=1, with_first=0, by_chance=1 / 2),
    }
    assert agreements(Scope(model="other"))["random"] == Agreement()


def test_the_page_does_not_depend_on_who_won(client):
    record = with_lead(0.5)

    def answers():
        return client.get("/insights/review/").text.partition('name="run"')[2]

    before = answers()
    StoredRun.objects.update(winner=0, document={})
    assert answers() == before
    assert record.candidates[0].text in before


def test_an_answer_counts_once_and_only_if_it_was_offered(client):
    record = with_lead(0.5)

    def post(answer, run=record.id):
        return client.post("/insights/review/", {"run": run, "answer": answer}).status_code

    assert (post("C"), post("A", run="gone"), Review.objects.count()) == (400, 302, 0)
    assert (post("A"), post("B")) == (200, 200)
    assert StoredRun.objects.get().user_pick == queue.line_up(record)[0].index
