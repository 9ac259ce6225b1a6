import json

import pytest

from verifier.core.wire.conversation import Conversation
from verifier.evaluation.examples import choose_rows, read_examples

GOOD = {"prompt": "Q", "candidates": ["a", "b"], "correct": [True, False]}


def read(*rows, match="auto"):
    return read_examples("\n".join(map(json.dumps, rows)).encode(), match)


@pytest.mark.parametrize(
    "text",
    [
        json.dumps(GOOD),
        json.dumps(GOOD | {"correct": [1.0, 0.0]}),
        json.dumps(GOOD | {"correct": ["1", "0"]}),
        'prompt,candidates,correct\nQ,"[""a"",""b""]","[true,false]"',
        "prompt,candidates,correct\nQ,\"['a', 'b']\",\"[True, False]\"",
        "Prompt;Candidate 1;Candidate 2;Correct 1;Correct 2\nQ;a;b;WAHR;FALSCH",
        "question,candidate_a,candidate_b,correct_a,correct_b\nQ,a,b,1E+00,０",
        'prompt,candidate 1,candidate 2,correct\nQ,a,b,"yes, no"',
    ],
)
def test_labelled_rows_read_the_same_in_every_spelling(text):
    [example] = read_examples(text.encode()).rows
    assert example.conversation == Conversation.of("Q")
    assert [candidate.text for candidate in example.candidates] == ["a", "b"]
    assert example.correct == (True, False)


def test_a_prompt_may_be_a_chat_and_a_candidate_a_tool_call():
    chat = [{"role": "system", "content": "Be brief."}, {"role": "user", "content": "List it."}]
    call = {"tool_calls": [{"id": "1", "function": {"name": "ls", "arguments": "{}"}}]}
    tools = [{"type": "function", "function": {"name": "ls"}}]
    rows = [GOOD | {"prompt": p, "candidates": [call, "No."]} for p in (chat, json.dumps(chat))]
    for example in read(*(row | {"tools": tools} for row in rows)).rows:
        conversation = example.conversation
        assert (conversation.system, conversation.task) == ("Be brief.", "List it.")
        assert conversation.tools[0].name == example.candidates[0].tool_calls[0].name == "ls"


def test_text_that_looks_like_a_list_stays_text():
    [example] = read({"prompt": "[1, 2] + [3]?", "answer": "[1, 2, 3]"}).rows
    assert (example.conversation.task, example.answers) == ("[1, 2] + [3]?", ("[1, 2, 3]",))


def test_zero_is_an_answer():
    assert read({"prompt": "1 - 1?", "answer": 0}).rows[0].answers == ("0",)


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        ({"prompt": " "}, "“prompt” is empty"),
        ({"prompt": ["Hi"]}, "text or chat messages"),
        ({"candidates": ["a"]}, "2 to 16 candidates"),
        ({"candidates": ["a"] * 17}, "2 to 16 candidates"),
        ({"candidates": ["a", None]}, "blank"),
        ({"candidates": ["a", {"words": "b"}]}, "must be text"),
        ({"candidates": None}, "“candidates” is empty"),
        ({"correct": None}, "“correct” is empty"),
        ({"correct": 1}, "could count from 0 or from 1"),
        ({"correct": [True, 0.5]}, "“0.5”, which is neither"),
        ({"correct": [True, None]}, "neither"),
        ({"correct": [True]}, "for each of the 2"),
        ({"correct": None, "answer": "#DIV/0!"}, "not a number"),
        ({"prompt": "Total", "candidates": None, "correct": None, "answer": 9}, "totals"),
    ],
)
def test_a_bad_row_is_named_with_its_cause(change, cause):
    table = read(GOOD, GOOD | change)
    assert [problem.line for problem in table.problems] == [2]
    assert cause in table.problems[0].as_json()["message"]


def test_a_worked_solution_gives_its_final_line():
    assert read({"prompt": "?", "answer": "9 * 2 = 18\n#### 18"}).rows[0].answers == ("18",)


@pytest.mark.parametrize(
    "answer", ["1,5", "0,125", "1.250,5", "1.200.000", "1\u00a0200", "1'200.50", "(4)", "4-"]
)
def test_a_number_in_a_local_format_is_refused_unless_matched_as_text(answer):
    rows = GOOD, {"prompt": "?", "answer": answer}
    assert f"“{answer}” is unclear" in read(*rows).problems[0].as_json()["message"]
    assert read(*rows, match="contains").rows[1].answers == (answer,)


def test_one_decimal_comma_casts_doubt_on_the_thousands_of_its_file():
    rows = [{"prompt": "?", "answer": answer} for answer in ("1,250", "1.250", "7", "1,5")]
    assert read(*rows[:3]).problems == []
    assert [problem.line for problem in read(*rows).problems] == [1, 2, 4]


def test_matching_by_number_needs_numbers():
    table = read({"prompt": "a", "answer": 1}, {"prompt": "b", "answer": "one"}, match="number")
    assert "“one” is not a number" in table.problems[0].as_json()["message"]


def test_a_repeated_prompt_is_another_question():
    first, second = read(GOOD, GOOD).rows
    assert first.key != second.key


def test_a_sample_depends_on_the_seed_and_not_on_the_order_of_rows():
    rows = [GOOD | {"prompt": f"Q{n}"} for n in range(40)]

    def chosen(rows, limit=0, sample=0, seed=0):
        return {e.conversation.task for e in choose_rows(read(*rows).rows, limit, sample, seed)}

    assert chosen(rows, limit=2) == {"Q0", "Q1"}
    assert chosen(rows, sample=5) == chosen(rows[::-1], sample=5) != chosen(rows, sample=5, seed=1)
    assert chosen(rows, sample=5) < chosen(rows, sample=10)
    assert chosen(rows, limit=10, sample=5) < chosen(rows, limit=10)
