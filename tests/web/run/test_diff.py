import random

import pytest

from verifier.core.runs.record import CandidateRecord
from verifier.core.wire.conversation import ToolCall
from verifier.web.run.diff import diff_of


def candidate(text, *calls):
    return CandidateRecord(index=0, text=text, tool_calls=calls)


def changed(rows, side):
    return [piece.text.strip() for row in rows for piece in getattr(row, side) if piece.changed]


@pytest.mark.parametrize(
    ("old", "new", "gone", "come"),
    [
        ("Same.\nIt is Lyon today.", "Same.\nIt is Paris today.", "Lyon", "Paris"),
        ("天空是蓝色的", "天空是红色的", "蓝", "红"),
    ],
)
def test_only_the_words_that_differ_are_marked(old, new, gone, come):
    rows = diff_of(candidate(old), candidate(new))
    assert (changed(rows, "left"), changed(rows, "right")) == ([gone], [come])


def test_tool_calls_are_compared_too():
    old, new = (candidate("", ToolCall("1", "read", f'{{"path":"{p}"}}')) for p in "ab")
    assert changed(diff_of(old, new), "right") == ["b"]


@pytest.mark.parametrize("words", [0, 5, 300, 30_000])
def test_each_side_holds_its_whole_text(words):
    choose = random.Random(words).choices
    old, new = (
        "".join(choose(["a ", "b_c", "\n", "  ", "\t", "é", "天", "\r\n", "*"], k=words))
        for _ in "ab"
    )
    rows = diff_of(candidate(old), candidate(new))
    assert "".join(piece.text for row in rows for piece in row.left) == old + "\n"
    assert "".join(piece.text for row in rows for piece in row.right) == new + "\n"


@pytest.mark.parametrize("words", [2_500, 200_000])
def test_one_word_is_found_in_a_long_tool_call(words):
    filler = " ".join(f"w{n % 50}" for n in range(words // 2))
    old, new = (
        candidate("", ToolCall("1", "write", f'{{"text":"{filler} {word} {filler}"}}'))
        for word in ("left", "down")
    )
    rows = diff_of(old, new)
    assert (changed(rows, "left"), changed(rows, "right")) == (["left"], ["down"])


def test_changes_at_both_ends_leave_the_middle_unmarked():
    middle = " ".join(f"w{n % 50}" for n in range(4_000))
    rows = diff_of(candidate(f"a {middle} b"), candidate(f"c {middle} d"))
    assert changed(rows, "right") == ["c", "d"]
