"""The scripted provider's default verifier."""

import math
import re

from tests.support.provider.scripts import Answer


def slots_of(call):
    """The letters of the candidates that a verdict's prompt shows."""
    shown = re.findall(r"^(?:<candidate_|# Answer )([A-E])>?$", call.prompt, re.MULTILINE)
    return shown if shown == ["A"] else sorted({"A", "B", *shown})


def judge_by_quality(call):
    """Takes the last `quality=N` markers (1 to 20) as the slots'. With too few, it ties."""
    slots = slots_of(call)
    marks = [int(mark) for mark in re.findall(r"quality=(\d+)", call.prompt)][-len(slots) :]
    qualities = dict(zip(slots, marks if len(marks) == len(slots) else [10] * 5, strict=False))
    if call.wants_one_token and len(slots) == 1:
        yes = qualities["A"] / 21
        top = {"Yes": math.log(yes), "No": math.log(1 - yes)}
        word = max(top, key=top.get)
        return Answer(word, finish="length", logprobs=[(word, top)], output_tokens=1)
    if call.wants_one_token:
        total = math.log(sum(math.exp(quality / 3) for quality in qualities.values()))
        top = {slot: quality / 3 - total for slot, quality in qualities.items()}
        letter = max(top, key=top.get)
        return Answer(letter, finish="length", logprobs=[(letter, top)], output_tokens=1)
    tokens = ["I compared both."]
    for slot, quality in qualities.items():
        score = chr(ord("A") + 20 - quality) if call.wants_logprobs else str(quality)
        tokens += ["\n", f"<score_{slot}>", score, f"</score_{slot}>"]
    return Answer("".join(tokens), logprobs=[(token, {token: 0.0}) for token in tokens])
