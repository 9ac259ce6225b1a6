import json

import pytest

from judge.reading import UnreadableAssessment, read_assessment, read_rewrite
from judge.rewards import Scores
from tests.judge.scripted import NOTES, verdict
from verifier.core.wire.reply import Reply

GOOD = verdict(4, 3.5, 3, 0, 1)
TEXT = json.dumps(GOOD)
OTHER = json.dumps(verdict(5, 5, 5, 5, 1))


@pytest.mark.parametrize(
    "text",
    [
        TEXT,
        f"Here it is {{as asked}}:\n```json\n{json.dumps(GOOD, indent=2)}\n```\nDone.",
        json.dumps(verdict("4", " 3.5", "3.0", "0", "1")),
        json.dumps(GOOD | {"tone": True, "overall": 9}),
        TEXT.replace("mental_state", "Mental State"),
        f"<think>Perhaps {OTHER}</think>{TEXT}",
        f"The reply pleads for {OTHER}, but: {TEXT}",
    ],
)
def test_scores_are_read_however_they_are_dressed(text):
    assessment = read_assessment(Reply(text))
    assert (assessment.scores, assessment.notes) == (Scores(4, 3.5, 3, 0, 1), NOTES)


@pytest.mark.parametrize("notes", [None, "fine", {"perception": 4}, {"strategy": "\ud83d"}])
def test_notes_are_optional(notes):
    assert read_assessment(Reply(json.dumps(GOOD | {"notes": notes}))).notes == {}


@pytest.mark.parametrize(
    ("name", "value"),
    [
        *[("perception", bad) for bad in (5.5, -1, "8", "high", None, True, [4], float("nan"))],
        ("content", "inf"),
        *[("tone", bad) for bad in (2, 0.5, "yes", None)],
    ],
)
def test_a_score_outside_its_range_is_unreadable_and_named(name, value):
    with pytest.raises(UnreadableAssessment, match=name):
        read_assessment(Reply(json.dumps(GOOD | {name: value})))


@pytest.mark.parametrize(
    "text",
    ["", "4, 3, 3", TEXT[:-5], f"<think>{TEXT}", '{"content": 3}', f'{OTHER} {{"content": 9}}'],
)
def test_an_answer_without_all_its_scores_is_unreadable(text):
    with pytest.raises(UnreadableAssessment):
        read_assessment(Reply(text))


@pytest.mark.parametrize("text", [TEXT[:40], f"A draft: {TEXT} On reflection, {TEXT[:40]}"])
@pytest.mark.parametrize(("finish", "why"), [("length", "out of tokens"), ("filtered", "filter")])
def test_an_answer_that_was_cut_off_is_not_scored(text, finish, why):
    with pytest.raises(UnreadableAssessment, match=why):
        read_assessment(Reply(text, finish=finish))


@pytest.mark.parametrize(
    "text",
    [
        " I'm here <3\n",
        "<think>Be brief.</think>I'm here <3",
        "<person>\nI'm fine.\n\n<reply>\nI'm here <3",
        "<reply>I'm here <3</reply>\n<diagnosis>Better</diagnosis>",
        "<person>I'm here <3</person>",
    ],
)
def test_a_rewrite_is_read_without_the_tags_that_a_model_copies(text):
    assert read_rewrite(Reply(text)) == "I'm here <3"
