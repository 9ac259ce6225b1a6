"""How the embedded model judges: a yes-or-no question for each score.

Asked for numbers, a small model gives 5 to any kind reply. Its chance of saying yes ranks them.
"""

import math
import re
from collections.abc import Awaitable, Callable

from judge.judgment import Assessment, Judgment
from judge.rewards import STAGES, TOP_SCORE, Scores
from verifier.core.answers.statements import sentences
from verifier.core.verdicts.markup import disarm
from verifier.core.verdicts.reading import chance_of_yes
from verifier.core.wire.question import Part, Question
from verifier.core.wire.reply import Reply

Ask = Callable[[Question], Awaitable[Reply]]

_ROLE = "You are an expert in emotional intelligence. You judge replies in difficult situations."
QUESTIONS = {
    "perception": "Does the reply show that the speaker understands how the other person feels?",
    "mental_state": "Does the reply respond to what the other person needs?",
    "strategy": "Is this the kind of response that would help in this situation?",
    "content": "Is this a wise and constructive way to respond?",
    "tone": "Is the tone of the reply right for this situation?",
}
_NOTE_TOKENS = 48
#: From this score on, a note says what a reply gets right. The default gate opens here too.
_GOOD_SCORE = 3
#: The model goes on in the language that its answer was started in. For no, then for yes.
_ENGLISH_STARTS, _CHINESE_STARTS = ("No, because", "Yes, because"), ("否，因为", "是，因为")
_CHINESE = re.compile(r"[\u4e00-\u9fff]")
_OWN_HEADING = re.compile(r"#(?=[ \t*]*+(?:background|situation|reply|question)\b)", re.IGNORECASE)


async def interview(ask: Ask, judgment: Judgment, text: str) -> Assessment:
    """The questions differ only at their end, so one after another they reread almost nothing."""
    shown = {"Background": judgment.scenario, "Situation": judgment.user, "Reply": text}
    case = tuple(
        Part(f"# {name}\n{_OWN_HEADING.sub('&num;', disarm(body))}")
        for name, body in shown.items()
        if body
    )

    def question(name: str, start: str = "") -> Question:
        return Question(
            system=_ROLE,
            parts=(*case, Part(f"# Question\nYes or No: {QUESTIONS[name]}")),
            max_tokens=_NOTE_TOKENS if start else 1,
            temperature=0,
            logprobs=not start,
            prefill=start,
        )

    starts = _CHINESE_STARTS if _CHINESE.search(judgment.user) else _ENGLISH_STARTS
    chances, notes = {}, {}
    for name in QUESTIONS:
        chances[name] = chance_of_yes(await ask(question(name)))
        if name in STAGES:
            start = starts[score_for(chances[name]) >= _GOOD_SCORE]
            if note := _note(await ask(question(name, start))):
                notes[name] = note
    graded = {name: score_for(chance) for name, chance in chances.items() if name != "tone"}
    return Assessment(Scores(**graded, tone=1 if chances["tone"] >= 0.5 else 0), notes)


def score_for(chance: float) -> float:
    """From the root of the odds: a small model is far too sure, and most scores would tie."""
    yes, no = math.sqrt(chance), math.sqrt(1 - chance)
    return round(TOP_SCORE * yes / (yes + no), 1)


def _note(reply: Reply) -> str:
    first, *rest = sentences(reply.text) or [""]
    is_cut = first and not rest and reply.finish == "length" and first[-1] not in ".。"
    return first[:1].upper() + first[1:] + ("…" if is_cut else "")
