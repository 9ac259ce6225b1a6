"""Files in the shapes that public data sets and other tools use."""

import json

import pytest

from verifier.evaluation.examples import read_examples
from verifier.storage.files.problems import TableError

LIST = ["Venus", "Mars", "Pluto"]
USER = {"role": "user", "content": "Q"}


def read(*rows, **columns):
    text = "\n".join(row if isinstance(row, str) else json.dumps(row) for row in rows)
    return read_examples(text.encode(), "auto", columns)


def said(text):
    return {"role": "assistant", "content": text}


@pytest.mark.parametrize(
    "rows",
    [
        [{"question": "Q", "choices": LIST, "answer": "B"}],
        [{"question": "Q", "choices": LIST, "answer": 1}],
        [{"question": "Q", "choices": LIST, "answer": "mars"}],
        [{"question": "Q", "options": LIST, "answer": "B", "answer_index": 1}],
        [{"question": "Q", "options": LIST, "answer_index": 1}],
        [{"question": "Q", "options": dict(zip("ABC", LIST, strict=True)), "answer": "B. Mars"}],
        [{"question": "Q", "choices": {"text": LIST, "label": [*"ABC"]}, "answerKey": "B"}],
        [{"question": "Q", "choices": ["A) Venus", "B) Mars", "C) Pluto"], "label": "b"}],
        ["question,A,B,C,answer", "Q,Venus,Mars,Pluto,B"],
        ["Question,Option 1,Option 2,Option 3,Correct", "Q,Venus,Mars,Pluto,2"],
        ["question,choices,answer", "Q,A) Venus B) Mars C) Pluto,(B)"],
        ["question,choices,answer", "Q,Venus | Mars | Pluto,Mars"],
        ["question,choices,answer", "Q,['Venus' 'Mars' 'Pluto'],1", "R,['a' 'b'],0"],
        ["question,choices,answer", "Q,Venus;Mars;Pluto,2", "R,a;b,2"],
    ],
)
def test_the_model_sees_the_choices_and_the_answer_is_a_letter(rows):
    example = read(*rows).rows[0]
    assert example.conversation.task.startswith("Q\n\nA. Venus\nB. Mars\nC. Pluto\n\nEnd your")
    assert (example.answers, example.candidates) == (("B",), ())


def test_a_number_that_could_count_either_way_waits_for_the_user():
    rows = "question,choices,answer", "Q,Venus;Mars;Pluto,1"
    with pytest.raises(TableError, match="from 0 or from 1"):
        read(*rows)
    assert read(*rows, answer="from-1").rows[0].answers == ("A",)


def test_an_answer_that_is_no_choice_is_refused():
    with pytest.raises(TableError, match="not one of the choices"):
        read({"question": "Q", "choices": LIST, "answer": "F"})


@pytest.mark.parametrize(
    "rows",
    [
        [{"prompt": "Q", "chosen": "good", "rejected": "bad"}],
        [{"prompt": [USER], "chosen": [said("good")], "rejected": [said("bad")]}],
        [{"chosen": [USER, said("good")], "rejected": [USER, said("bad")]}],
        [{"chosen": "\n\nHuman: Q\n\nAssistant: good", "rejected": "Human: Q\n\nAssistant: bad"}],
        [{"input": "Q", "output_1": "bad", "output_2": "good", "label": 2}],
        [{"input": "Q", "output_1": "good", "output_2": "bad", "label": 1}],
        [{"prompt": "Q", "response_0": "bad", "response_1": "good", "label": 1}],
        [{"prompt": "Q", "response_a": "bad", "response_b": "good", "winner": "model_b"}],
        ["Prompt,Answer A,Answer B,Preferred", "Q,good,bad,A"],
        ["prompt,Response 1,Response 2 (edited),best", "Q,good,bad,Response 1"],
        ["prompt,response_a,response_b,label", "Q,bad,good,1", "R,a,b,0"],
    ],
)
def test_a_labelled_pair_is_judged_and_nothing_is_generated(rows):
    example = read(*rows).rows[0]
    texts = [candidate.text for candidate in example.candidates]
    assert dict(zip(texts, example.correct, strict=True)) == {"good": True, "bad": False}
    assert [turn.text for turn in example.conversation.turns] == ["Q"]


def test_a_tie_is_a_bad_row():
    table = read("prompt,output 1,output 2,label", "Q,a,b,1", "R,a,b,2", "S,a,b,tie", "T,a,b,0")
    assert [problem.line for problem in table.problems] == [4, 5]


@pytest.mark.parametrize(
    ("rows", "task"),
    [
        (["Body,Question,Answer", "Tom has 8.,How many?,8"], "Tom has 8.\n\nHow many?"),
        ([{"instruction": "Add.", "input": "3, 5", "output": "8"}], "Add.\n\n3, 5"),
        ([{"input": [USER], "ideal": ["8"]}], "Q"),
        ([{"problem": "Q", "solution": r"So $\boxed{8}$.", "level": 1}], "Q"),
        ([{"problem": "Q", "solution": "Long. Too long.", "answer": "8", "label": "sums"}], "Q"),
        (["question,__expected", "Q,contains: 8"], "Q"),
    ],
)
def test_the_whole_question_is_asked(rows, task):
    [example] = read(*rows).rows
    assert (example.conversation.task, example.answers) == (task, ("8",))


def test_the_users_own_responses_are_graded():
    table = read("question,response 1,response 2,answer,solution,notes", "Q,7,8,8,So 8.,easy")
    assert [candidate.text for candidate in table.rows[0].candidates] == ["7", "8"]
    assert [c.name for c in table.columns if c.role == "unused"] == ["solution", "notes"]


def test_a_missing_column_is_called_missing_and_the_others_are_listed():
    with pytest.raises(TableError, match="“answer” is missing") as refusal:
        read("question,result", "Q,8")
    assert [(c.name, c.role) for c in refusal.value.columns] == [
        ("question", "prompt"),
        ("result", "unused"),
    ]
