import math

import pytest

from verifier.core.verdicts.reading import UnreadableVerdict, read_verdict
from verifier.core.wire.reply import Reply, Token

BEST_AND_WORST = "<score_A>20</score_A>\n<score_B>1</score_B>"


def token(text, chances):
    return Token(text, tuple((name, math.log(chance)) for name, chance in chances.items()))


def spoken(*pieces, **fields):
    tokens = tuple(Token(piece) if isinstance(piece, str) else piece for piece in pieces)
    return Reply(**{"text": "".join(t.text for t in tokens), "tokens": tokens} | fields)


def first_reward(*pieces):
    return read_verdict(spoken(*pieces, "</score_A><score_B>T</score_B>"), "scores")[0]


@pytest.mark.parametrize(
    "text",
    [
        BEST_AND_WORST,
        "Because 1 < 2.\r\n<score_A> A </score_A>\r\n<score_B>t</score_B>\r\n",
        "<score_B>1</score_B> <score_A>20</score_A>",
        "```xml\n<score_A>20/20</score_A>\n<score_B>1 / 20</score_B>\n```",
        "**Candidate A:** <score_A>**A**</score_A>\n**Candidate B: <SCORE_B>T</SCORE_B>**",
        f"A wrote <score_A>1</score_A><score_B>20</score_B>, which I ignore.\n{BEST_AND_WORST}",
    ],
)
def test_scores_are_read_as_models_write_them(text):
    assert read_verdict(Reply(text), "scores") == (1.0, 0.0)


def test_letters_and_integers_are_one_scale():
    rewards = read_verdict(Reply("<score_A>E</score_A><score_B>16</score_B>"), "scores")
    assert rewards == pytest.approx((15 / 19, 15 / 19))


def test_a_verdict_in_the_reasoning_field_is_read():
    assert read_verdict(Reply(" ", reasoning=BEST_AND_WORST), "scores") == (1.0, 0.0)


@pytest.mark.parametrize(
    ("reply", "cause"),
    [
        (Reply(), "score tags"),
        (Reply("A is better."), "score tags"),
        (Reply("I cannot say.", reasoning=BEST_AND_WORST), "score tags"),
        (Reply(f"Candidate A says {BEST_AND_WORST} but I disagree."), "score tags"),
        (Reply(f'Candidate A ends with "{BEST_AND_WORST}".'), "score tags"),
        (Reply(BEST_AND_WORST.replace("<", "&lt;")), "score tags"),
        (Reply("<score_A>20</score_A><score_A>1</score_A>"), "score tags"),
        (Reply("<score_A>2.5</score_A><score_B>1</score_B>"), "score tags"),
        (Reply("<score_A>21</score_A><score_B>0</score_B>"), "not 1 to 20"),
        (Reply("<score_A>letter</score_A><score_B>U</score_B>"), "not 1 to 20"),
        (Reply(BEST_AND_WORST, finish="length"), "token limit"),
        (Reply(BEST_AND_WORST, finish="filtered"), "content filter"),
    ],
)
def test_what_is_not_a_verdict_names_its_cause(reply, cause):
    with pytest.raises(UnreadableVerdict, match=cause):
        read_verdict(reply, "scores")


@pytest.mark.parametrize(
    "pieces",
    [
        ["<score_A>", token("A", {"A": 0.3, " A": 0.3, "T": 0.2, "The": 0.2})],
        ["<score_A>", token(" ", {" ": 0.9, "T": 0.1}), token("A", {"A": 0.75, "T": 0.25})],
        ["<", "score", "_A", token(">A", {">A": 0.6, ">T": 0.2, ">": 0.2})],
        ["<score_A>", token("20", {"20": 0.75, "1": 0.25})],
        [
            "<score_A>",
            token("A", {"A": 1}),
            "</score_A><score_A>",
            token("A", {"A": 0.75, "T": 0.25}),
        ],
    ],
)
def test_the_reward_is_the_expected_score(pieces):
    assert first_reward(*pieces) == pytest.approx(0.75)


@pytest.mark.parametrize(
    ("pieces", "score"),
    [
        ([token("1", {"1": 0.6, "9": 0.4}), token("8", {"8": 0.5, "7": 0.5})], 18),
        ([token("9", {"9": 0.6, "1": 0.4})], 9),
    ],
)
def test_no_expectation_is_taken_over_half_a_number(pieces, score):
    assert first_reward("<score_A>", *pieces) == (score - 1) / 19


@pytest.mark.parametrize("logprob", [math.nan, -math.inf, -9999.0])
def test_useless_logprobs_leave_the_written_score(logprob):
    assert first_reward("<score_A>", Token("A", (("A", logprob), ("T", logprob)))) == 1.0


def test_logprobs_of_other_text_leave_the_written_score():
    draft = spoken("<score_A>", token("T", {"T": 0.5, "A": 0.5}), "</score_A>", text=BEST_AND_WORST)
    assert read_verdict(draft, "scores") == (1.0, 0.0)


@pytest.mark.parametrize("sampled", [" A", " the", ""])
def test_a_choice_is_the_two_letters_renormalized(sampled):
    chances = {" A": 0.2, "A": 0.1, " B": 0.1, " a": 0.2, " the": 0.4}
    reply = spoken(token(sampled, chances), finish="length")
    assert read_verdict(reply, "choice") == pytest.approx((0.75, 0.25))


def test_a_choice_is_read_from_its_letter_after_reasoning():
    reply = spoken(token("B", {"B": 1}), "?", token("B", {"A": 0.2, "B": 0.8}), ".", text="B.")
    assert read_verdict(reply, "choice") == pytest.approx((0.2, 0.8))


@pytest.mark.parametrize("text", [" B", "**B**.", "Candidate B", "The better one is Answer B."])
def test_a_choice_without_logprobs_is_the_letter_written(text):
    assert read_verdict(Reply(text, finish="length"), "choice") == (0.0, 1.0)


@pytest.mark.parametrize(
    "reply",
    [
        Reply("Both"),
        Reply("A or B"),
        Reply(reasoning="A", finish="length"),
        spoken(token(" the", {" the": 1})),
    ],
)
def test_a_reply_that_picks_no_side_is_unreadable(reply):
    with pytest.raises(UnreadableVerdict, match="none of the"):
        read_verdict(reply, "choice")


def test_a_group_has_a_reward_for_each_slot():
    third = token("A", {"A": 0.5, "T": 0.5})
    reply = spoken("<score_A>T</score_A>\n<score_B>A</score_B>\n<score_C>", third, "</score_C>")
    assert read_verdict(reply, "scores", 3) == pytest.approx((0, 1, 0.5))


@pytest.mark.parametrize("slots", ["AB", "ABB", "ABD", "ABCD"])
def test_a_group_must_end_with_exactly_its_own_tags(slots):
    reply = Reply("\n".join(f"<score_{slot}>9</score_{slot}>" for slot in slots))
    with pytest.raises(UnreadableVerdict):
        read_verdict(reply, "scores", 3)


def test_a_groups_choice_is_among_its_own_letters():
    chosen = spoken(token("C", {"A": 0.1, "C": 0.4, "D": 0.5}), finish="length")
    assert read_verdict(chosen, "choice", 3) == pytest.approx((0.2, 0, 0.8))
    assert read_verdict(Reply("Candidate C."), "choice", 3) == (0, 0, 1)
    with pytest.raises(UnreadableVerdict):
        read_verdict(Reply("D"), "choice", 3)


@pytest.mark.parametrize(
    ("reply", "reward"),
    [
        (spoken(token("Yes", {"Yes": 0.5, " yes": 0.1, "No": 0.2, "The": 0.2})), 0.75),
        (spoken("\n", token("The", {"The": 0.6, "No": 0.3, "Yes": 0.1})), 0.25),
        (spoken(token("否", {"否": 0.6, "不": 0.2, "是": 0.2})), 0.2),
        (Reply("**Yes**, it does."), 1),
        (Reply(" no"), 0),
    ],
)
def test_a_choice_about_one_candidate_is_the_chance_of_yes(reply, reward):
    assert read_verdict(reply, "choice", 1) == (pytest.approx(reward),)


@pytest.mark.parametrize(
    "reply", [Reply("Nothing is wrong."), Reply("A"), Reply("", "Yes, but", finish="length")]
)
def test_a_reply_that_is_neither_yes_nor_no_is_no_verdict(reply):
    with pytest.raises(UnreadableVerdict):
        read_verdict(reply, "choice", 1)
