import pytest

from verifier.core.wire.reply import Reply
from verifier.evaluation.grading.expected import read_expected
from verifier.evaluation.grading.formulas import FormulaChecker
from verifier.evaluation.grading.grades import grade_all
from verifier.storage.files.problems import RowError

PLANETS = ("Venus", "Mars", "A moon", "Not a planet")


@pytest.fixture(scope="module")
def grade():
    formulas = FormulaChecker(seconds=60)

    def grade(replies, answer, match="auto", choices=(), finish="stop"):
        answers, match = read_expected([answer], match, decimal_commas=False)
        texts = [replies] if isinstance(replies, str) else replies
        grades = grade_all(
            [Reply(t, finish=finish) for t in texts], answers, match, choices, formulas
        )
        return grades[0] if isinstance(replies, str) else grades

    yield grade
    formulas.close()


@pytest.mark.parametrize(
    ("text", "letter"),
    [
        ("B is too heavy, so not that. ANSWER: D", "D"),
        ("The answer is (B).", "B"),
        ("The answer is B because A and C are wrong.", "B"),
        ("**Answer:** **C**", "C"),
        ("Final answer\n\nC. A moon", "C"),
        ("The correct option is:\n\n(d) Not a planet", "D"),
        (r"So $\boxed{\text{B}}$", "B"),
        ("<answer>b</answer>", "B"),
        ('{"reason": "not A", "answer": "B"}', "B"),
        ("Answer: A moon", "C"),
        ("Answer: I think it is B.", "B"),
        ("The answer is A. Wait, that is Venus. The answer is B.", "B"),
        ("The answer is A. Wait, that is Venus. So it is B.", "B"),
        ("The answer is (B). This answer is a safe one.", "B"),
        ("A is too hot, so I choose B.", "B"),
        ("It is a dog, so (B).", "B"),
        ("Option B is correct.", "B"),
        ("b", "B"),
        ("B. Mars\n\nVenus (A) is too hot.", "B"),
        ("D) Not a planet", "D"),
        ("The red one is Mars.", "B"),
        ("A 不对，答案是Ｂ。", "B"),
        ("<think>The answer is B.</think>Answer: A", "A"),
        ("<think>The answer is B.</think>I cannot say.", None),
        ("<think>The answer is B", None),
        ("The answer is B, I guess.</think>Hard to say.", None),
        ("B is too heavy, so not that.", None),
        ("It is not B.", None),
        ("The answer is not B.", None),
        ("The answer is B or C.", None),
        ("Answer: A, B", None),
        ("A. Venus is hot\nB. Mars is red", None),
        ("A planet needs vitamin B", None),
    ],
)
def test_a_choice_is_the_one_that_the_reply_settles_on(grade, text, letter):
    assert grade(text, "B", choices=PLANETS) == (letter, letter == "B")


@pytest.mark.parametrize(
    ("text", "answer", "right"),
    [
        ("3 + 15 = 18", "18", True),
        ("It is 18, not 19.", "19", False),
        ("It is 18, not 19.", "18", True),
        ("The answer is 18 eggs, in 2 boxes.", "18", True),
        ("Answer: 18\n\nCheck: 18 / 2 = 9", "18", True),
        ("Answer: 16 - 3 = 13 are left. Twice that is 26.", "26", True),
        ("The answer is 17 or 18.", "18", False),
        ("<think>18</think>No idea.", "18", False),
        ("#### 1. Add\nThat makes 18.", "18", True),
        ("She makes $1,250.00.", "1250", True),
        ("She pays $5 and gets $13 back", "13", True),
        ("1250", "$1,250", True),
        ("Total: 118", "18", False),
        ("About 18.5", "18", False),
        ("It falls to −4.", "-4", True),
        ("It falls to -$4", "4", False),
        ("See pages 3-4", "4", True),
        ("The pair is 3,4", "4", True),
        (r"So \boxed{\frac{1}{2}} of the 8 cakes", "0.5", True),
        (r"\boxed{1{,}000}", "1E+03", True),
        (r"\boxed{\$18 \text{ a day}}", "18", True),
        ("3/4", ".75", True),
        ("It takes 3½ hours", "3.5", True),
        ("The area is 12 m²", "12", True),
        ("答案是１８。", "18.0", True),
        ("25%", "25 %", True),
        ("I cannot say.", "0", False),
        pytest.param("9" * 5000, "9", False, id="endless"),
        (r"\boxed{5\sqrt{3}}", "3", False),
        (r"The side is $5\sqrt{3}$.", "3", False),
        ("The side is 5√3.", r"\sqrt{75}", True),
        (r"\boxed{3\frac{1}{2}}", "15.5", False),
        (r"\boxed{3\frac{1}{2}}", "3.5", True),
        (r"\boxed{40}", r"40^\circ", True),
        ("The angle is 40°.", r"40^\circ", True),
        (r"\boxed{2^{10}}", "1024", True),
        (r"\boxed{2^{10}}", "10", False),
        (r"\boxed{2\pi}", "2", False),
        (r"\boxed{-\dfrac{\sqrt{2}}{2}}", r"-\frac{1}{\sqrt2}", True),
        ("Answer: (x+1)^2", "x^2+2x+1", True),
        (r"\boxed{(1, 2)}", "(1,2)", True),
        (r"\boxed{(2, 1)}", "(1,2)", False),
        (r"\boxed{6 - 5i}", "6-5i", True),
        (r"\boxed{-2, 1}", "1,-2", True),
        ("It is 1.5 million.", "1500000", True),
        ("The answer is 3 times 4, which is 12.", "12", True),
        (r"\boxed{x = 5}", "5", True),
        (r"\boxed{\pi}", r"$\pi$", True),
    ],
)
def test_numbers_and_formulas_match_by_value(grade, text, answer, right):
    assert grade(text, answer).right is right


@pytest.mark.parametrize(
    ("text", "answer", "right"),
    [
        ("The capital is **PARIS**.", "Paris", True),
        ("Paris is the capital. It lies on the Seine.", "Paris", True),
        ("It is not Lyon but Paris.", "Paris", True),
        ("Answer: Paris\nLyon is smaller.", "Paris", True),
        (r"\boxed{\text{Paris}}", "Paris", True),
        ("Sure! It is Paris. Let me know if you need more.", "Paris", True),
        ("Hamlet is by Shakespeare, in verse. It dates from 1600.", "Shakespeare", True),
        ("There are 11.", "11 pears", True),
        ("It is 5 miles.", "5 km", False),
        ("Answer: 2018", "2024-01-05", False),
        ("Some say Paris. It is Lyon.", "Paris", False),
        ("not Paris", "Paris", False),
        ("It is Lyon, not Paris.", "Paris", False),
        ("I don't think it is Paris.", "Paris", False),
        ("Paris is not the capital.", "Paris", False),
        ("Either Lyon or Paris.", "Paris", False),
        ("Many say Paris. But it is Lyon.", "Paris", False),
        ("Paris is a big city. The capital is Lyon.", "Paris", False),
        ("Paris comes to mind. Final answer: Lyon", "Paris", False),
        ("<think>Paris</think>Lyon", "Paris", False),
        ("Parisian food", "Paris", False),
        ("不是北京，是上海。", "北京", False),
        ("首都是北京市", "北京", True),
        ("I do not know", "no", False),
        ("There is no doubt: yes.", "no", False),
        ("No, it is not.", "no", True),
        ("Yes, since 91 = 7 × 13.", "true", True),
        ("Zoe\u0308 did it", "Zoë", True),
        ("New\u00a0York", "new  york", True),
        ("It was John F. Kennedy.", "John F. Kennedy", True),
        ("Use C++ here", "C++", True),
        ("It is 2.5 km", "5 km", False),
    ],
)
def test_words_count_only_as_the_replys_conclusion(grade, text, answer, right):
    assert grade(text, answer).right is right


@pytest.mark.parametrize(
    ("given", "text"),
    [
        ("9 * 2 = 18\n#### 18", "So 18."),
        (r"Half of 16 is 16/2, which is $\boxed{8}$.", "It is 8."),
        ("Add them up. The answer is 8.", "It is 8."),
        ("11 (pears)", "There are 11."),
        ("Paris (France)", "Paris."),
        ("(B)", "Answer: B"),
        ("contains: 12", "There are 12 in 3 boxes."),
        ("icontains-any: Mumbai, Bombay", "In Bombay."),
        ("equals: 12", "12.0"),
    ],
)
def test_an_answer_is_read_from_what_the_file_wraps_it_in(grade, given, text):
    assert grade(text, given).right
    assert not grade("It is 77.", given).right


@pytest.mark.parametrize(
    "given",
    [
        "llm-rubric: is polite",
        "is-json",
        "Tom has 3 + 5 = 8 apples.",
        "Add them. That gives 8.",
        "?",
    ],
)
def test_an_answer_that_no_reply_could_match_is_refused(grade, given):
    with pytest.raises(RowError):
        grade("8", given)


def test_a_reply_that_was_cut_off_has_only_an_answer_that_it_announced(grade):
    assert grade("First, take 18", "18", finish="length") == (None, False)
    assert grade(r"\boxed{18}. To check, take 3", "18", finish="length").right


def test_exact_forgives_only_case_spacing_and_wrapping(grade):
    assert grade(' "paris". ', "Paris", "exact").right
    assert not grade("It is Paris", "Paris", "exact").right
    assert not grade(".5", "5", "exact").right


def test_contains_finds_a_number_that_is_not_the_last(grade):
    assert grade("18 eggs in 2 days", "18", "contains").right
    assert not grade("18.5 eggs", "18", "contains").right
    assert not grade("not Paris", "Paris", "contains").right


def test_spellings_of_one_value_vote_together(grade):
    grades = grade(["So 0.50", "Half: 1/2", r"\boxed{2^{-1}}", "So 3", "No idea"], "7")
    assert [each.answer for each in grades] == ["1/2", "1/2", "1/2", "3", None]


def test_a_formula_that_takes_too_long_is_wrong_and_the_next_is_still_checked():
    formulas = FormulaChecker(seconds=3)
    try:
        assert not formulas.equal("3", "9^{9^{9^{9}}}-1")
        assert formulas.equal("4", "2^2")
    finally:
        formulas.close()
